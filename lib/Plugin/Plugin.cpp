//===- Plugin.cpp - The dialect and pass plugin ---------------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "idx/Registration.h"
#include "mlir/Tools/Plugins/DialectPlugin.h"
#include "mlir/Tools/Plugins/PassPlugin.h"

using namespace mlir;

DialectPluginLibraryInfo mlirGetDialectPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "idx", IDX_VERSION,
          [](DialectRegistry *registry) {
            idx::registerPipelineDependencies(*registry);
            idx::registerStandInDialects(*registry);
            idx::registerPassesAndPipelines();
          }};
}

PassPluginLibraryInfo mlirGetPassPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "idx", IDX_VERSION,
          idx::registerPassesAndPipelines};
}
