add_idx_objects(obj.IdxSupport SourceLimits.cpp SourceText.cpp Stack.cpp)
