//===- LowerArg.cpp - The positions of the winners ------------------------===//
//
// Part of the idx project, under the Apache License v2.0 with LLVM Exceptions.
// See LICENSE for license information.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A second scatter finds them: it takes the least position of the updates that
// equal the result, or the last of all.
//
//===----------------------------------------------------------------------===//

#include "Conversion/Kernels/Lower/Lower.h"

using namespace mlir;
using namespace mlir::idx;
using namespace mlir::idx::kernels;

namespace {
/// Gives the position of each update that may be the winner, and `none` for the
/// others.
struct CandidateReader final : Reader {
  CandidateReader(const Access &position, Int none)
      : position(position), none(none) {}

  SmallVector<Value> read(KernelBuilder &kernel,
                          ArrayRef<Point> points) const override {
    ImplicitLocOpBuilder &b = kernel.getBuilder();
    SmallVector<Value> terms, extremes;
    if (updates) {
      terms = updates->read(kernel, points);
      extremes = results->read(kernel, points);
    }
    return llvm::map_to_vector(llvm::seq(points.size()), [&](size_t slot) {
      SmallVector<Value> lanes;
      for (unsigned lane : llvm::seq(kernel.getLanes())) {
        Int own =
            position.getOffset(points[slot]) + position.getLaneStride() * lane;
        Bool mayWin =
            updates ? Combiner::isExtreme(b, kernel.getLane(terms[slot], lane),
                                          kernel.getLane(extremes[slot], lane))
                    : true;
        lanes.push_back(
            select(mayWin, own, none).materialize(b, b.getI64Type()));
      }
      return kernel.fromLanes(lanes);
    });
  }

  const Access &position;
  Int none;
  /// Both are null if any update may be the winner.
  ReaderPtr updates;
  ReaderPtr results;
};
} // namespace

void kernels::lowerArg(Emitter &emitter, const Addressing &addressing,
                       const Array &dest, ReaderFactory makeUpdates,
                       const ScatterClauses &clauses) {
  ImplicitLocOpBuilder &b = emitter.b;
  const IndexedShapes &shapes = addressing.shapes;
  Array arg = Array::get(b, cast<ScatterOpInterface>(emitter.op).getArg(),
                         shapes.table);
  Int none = product(shapes.getPositionsInBatch());
  emitter.emitMap("arg", arg, [&](Space &space) {
    return readElement(space, none.materialize(b, b.getI64Type()));
  });

  bool isLast = clauses.combiner.overwrites();
  auto makeCandidates = [&](Space &space) {
    Shape strides(shapes.axis);
    llvm::append_range(strides, getDenseStrides(shapes.getPositionsInBatch()));
    strides.append(shapes.getNumInnerAxes(), 0);
    auto reader =
        std::make_unique<CandidateReader>(space.addFunction(strides), none);
    if (!isLast) {
      reader->updates = makeUpdates(space);
      reader->results = readGathered(b, space, addressing, dest);
    }
    return reader;
  };
  ScatterClauses own{isLast ? Combiner::last() : Combiner::min()};
  own.order = clauses.order;
  emitter.emitScatter(
      "arg", ScatterDescription(b, addressing, arg, makeCandidates, own));
}
