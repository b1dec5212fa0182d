//===- ffi.inc - Compares Xla/Ffi.h with jaxlib's header ------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Xla/Ffi.h"
#include "idx-c/Buffer.h"

#include <xla/ffi/api/c_api.h>

using namespace idxpy::xla;
using StreamQuery = Query<void *>;
using CountQuery = Query<int64_t *>;
using DeviceQuery = Query<int32_t>;

#define FIELD(Own, Theirs, own, theirs)                                        \
  static_assert(offsetof(Own, own) == offsetof(XLA_FFI_##Theirs, theirs) &&    \
                sizeof(Own{}.own) == sizeof(XLA_FFI_##Theirs{}.theirs))
#define TYPE(own, theirs)                                                      \
  static_assert(kElementTypes[IdxElement##own] == XLA_FFI_DataType_##theirs)

static_assert(kMajorVersion == XLA_FFI_API_MAJOR && kMinorVersion <= XLA_FFI_API_MINOR);
static_assert(Attributes::kArray == XLA_FFI_AttrType_ARRAY);
static_assert(MetadataRequest::kKind == XLA_FFI_Extension_Metadata);
static_assert(+kInvalidArgument == XLA_FFI_Error_Code_INVALID_ARGUMENT);
static_assert(+kResourceExhausted == XLA_FFI_Error_Code_RESOURCE_EXHAUSTED);
static_assert(+kOutOfRange == XLA_FFI_Error_Code_OUT_OF_RANGE);
static_assert(+kInternal == XLA_FFI_Error_Code_INTERNAL);

FIELD(Buffer, Buffer, type, dtype);
FIELD(Buffer, Buffer, data, data);
FIELD(Buffer, Buffer, rank, rank);
FIELD(Buffer, Buffer, extents, dims);
FIELD(Buffers, Args, count, size);
FIELD(Buffers, Args, buffers, args);
FIELD(Buffers, Rets, count, size);
FIELD(Buffers, Rets, buffers, rets);
FIELD(Text, ByteSpan, data, ptr);
FIELD(Text, ByteSpan, size, len);
FIELD(Array, Array, type, dtype);
FIELD(Array, Array, count, size);
FIELD(Array, Array, data, data);
FIELD(Attributes, Attrs, count, size);
FIELD(Attributes, Attrs, kinds, types);
FIELD(Attributes, Attrs, names, names);
FIELD(Attributes, Attrs, values, attrs);
FIELD(Version, Api_Version, major, major_version);
FIELD(Version, Api_Version, minor, minor_version);
FIELD(Metadata, Metadata, version, api_version);
FIELD(Metadata, Metadata, traits, traits);
FIELD(MetadataRequest, Metadata_Extension, kind, extension_base.type);
FIELD(MetadataRequest, Metadata_Extension, metadata, metadata);
FIELD(NewError, Error_Create_Args, message, message);
FIELD(NewError, Error_Create_Args, code, errc);
FIELD(Discard, Error_Destroy_Args, error, error);
FIELD(StreamQuery, Stream_Get_Args, execution, ctx);
FIELD(StreamQuery, Stream_Get_Args, answer, stream);
FIELD(DeviceQuery, DeviceOrdinal_Get_Args, answer, device_ordinal);
FIELD(Allocation, DeviceMemory_Allocate_Args, size, size);
FIELD(Allocation, DeviceMemory_Allocate_Args, alignment, alignment);
FIELD(Allocation, DeviceMemory_Allocate_Args, memory, data);
FIELD(Release, DeviceMemory_Free_Args, size, size);
FIELD(Release, DeviceMemory_Free_Args, memory, data);
FIELD(Api, Api, createError, XLA_FFI_Error_Create);
FIELD(Api, Api, destroyError, XLA_FFI_Error_Destroy);
FIELD(Api, Api, getStream, XLA_FFI_Stream_Get);
FIELD(Api, Api, allocate, XLA_FFI_DeviceMemory_Allocate);
FIELD(Api, Api, release, XLA_FFI_DeviceMemory_Free);
FIELD(Work, ThreadPool_Schedule_Args, run, task);
FIELD(Work, ThreadPool_Schedule_Args, argument, data);
FIELD(CountQuery, ThreadPool_NumThreads_Args, answer, num_threads);
FIELD(Api, Api, schedule, XLA_FFI_ThreadPool_Schedule);
FIELD(Api, Api, countThreads, XLA_FFI_ThreadPool_NumThreads);
FIELD(Api, Api, getDevice, XLA_FFI_DeviceOrdinal_Get);
FIELD(Frame, CallFrame, api, api);
FIELD(Frame, CallFrame, execution, ctx);
FIELD(Frame, CallFrame, operands, args);
FIELD(Frame, CallFrame, results, rets);
FIELD(Frame, CallFrame, attributes, attrs);

TYPE(I1, PRED);
TYPE(I8, S8);
TYPE(I16, S16);
TYPE(I32, S32);
TYPE(I64, S64);
TYPE(U8, U8);
TYPE(U16, U16);
TYPE(U32, U32);
TYPE(U64, U64);
TYPE(F16, F16);
TYPE(BF16, BF16);
TYPE(F32, F32);
TYPE(F64, F64);
TYPE(ComplexF32, C64);
TYPE(ComplexF64, C128);
TYPE(F8E5M2, F8E5M2);
TYPE(F8E4M3, F8E4M3);
TYPE(F8E4M3FN, F8E4M3FN);
TYPE(F8E5M2FNUZ, F8E5M2FNUZ);
TYPE(F8E4M3FNUZ, F8E4M3FNUZ);
TYPE(F8E4M3B11FNUZ, F8E4M3B11FNUZ);
TYPE(F8E3M4, F8E3M4);
TYPE(F8E8M0FNU, F8E8M0FNU);
