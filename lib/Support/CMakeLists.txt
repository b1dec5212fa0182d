add_idx_objects(obj.IdxSupport SourceText.cpp)
