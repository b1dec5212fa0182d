"""The lit suite. Its site configuration, in the build tree, supplies the paths."""

# lit defines `config` before it runs this file.
# ruff: noqa: F821

import os
import shlex
import shutil
import subprocess

import lit.formats

config.name = "idx"
config.test_format = lit.formats.ShTest(execute_external=False)
config.suffixes = [".mlir", ".test"]
config.excludes = ["Benchmark", "Conformance", "Execution", "Inputs", "Python", "Torch"]
config.test_source_root = os.path.dirname(__file__)

search_path = [
    config.idx_tools_dir,
    config.filecheck_dir,
    config.llvm_tools_dir,
    config.cuda_tools_dir,
    config.environment.get("PATH"),
]
config.environment["PATH"] = os.pathsep.join(filter(None, search_path))
if "CUDA_VISIBLE_DEVICES" in os.environ:
    config.environment["CUDA_VISIBLE_DEVICES"] = os.environ["CUDA_VISIBLE_DEVICES"]

examples = os.path.join(config.idx_source_dir, "examples")
config.substitutions += [
    ("%cmake_flags", shlex.join(config.cmake_flags)),
    ("%cmake", shlex.quote(config.cmake)),
    ("%idx_build", shlex.quote(config.idx_build_dir)),
    ("%idx_source", shlex.quote(config.idx_source_dir)),
    ("%libdir", config.install_libdir),
    ("%plugin", shlex.quote(os.path.join(config.idx_library_dir, "IdxPlugin.so"))),
    ("%examples", shlex.quote(examples)),
    ("%libidx", shlex.quote(os.path.join(config.idx_library_dir, "libidx.so"))),
    ("%python", shlex.quote(config.python_executable)),
]


def succeeds(*command, stdin=b""):
    try:
        result = subprocess.run(command, input=stdin, env=config.environment, capture_output=True)
    except OSError:
        return False
    return result.returncode == 0


features = {
    "cuda-toolkit": config.idx_have_cuda,
    # This runs no kernel, so that a broken kernel fails its test instead of disabling it.
    "gpu": succeeds("idx-run", "-", "--target=cuda", stdin=b"func.func @main() { return }"),
    "numpy": succeeds(config.python_executable, "-c", "import numpy"),
    "plugin": config.idx_have_plugin,
    "ptxas": shutil.which("ptxas", path=config.environment["PATH"]),
    "xpu-sdk": config.idx_have_xpu_sdk,
}
config.available_features.update(name for name, present in features.items() if present)
