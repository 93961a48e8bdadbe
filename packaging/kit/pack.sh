#!/bin/sh
# Packs BUILD/thneed-gpu-kit.tar.xz, which needs only glibc, bash and a driver where it runs.
set -eu

build=$1
python=.venv/bin/python
kit=$build/kit/thneed-gpu-kit
libraries=/usr/lib/$(gcc -print-multiarch)
standard=$($python -c 'import os; print(os.path.dirname(os.__file__))')
own_standard=$kit/lib/$(basename "$standard")
packages=$($python -c 'import sysconfig; print(sysconfig.get_path("purelib"))')

rm -rf "$kit"
mkdir -p "$kit/bin" "$kit/lib" "$kit/loader" "$kit/no-xml" "$kit/vendors" "$kit/python" "$kit/nets" "$kit/licenses"
install packaging/kit/run.sh "$kit"
install -s "$build/thneed" "$build/replay" /usr/bin/time "$kit/bin"
install -s "$build/libcapture.so" "$kit/lib"
cp -L "$libraries/libOpenCL.so.1" "$kit/loader"
echo libnvidia-opencl.so.1 >"$kit/vendors/nvidia.icd"
echo libamdocl64.so >"$kit/vendors/amd.icd"

cp -L $python "$kit/bin/python3"
cp -rL "$standard" "$own_standard"
(cd "$own_standard" && rm -rf config-* distutils ensurepip idlelib lib2to3 pydoc_data sitecustomize.py test tkinter)
find "$own_standard/lib-dynload" -type f | grep -Ev '/(_ctypes|_sqlite3|_json|_queue|_contextvars|_typing|_multiprocessing|_posixshmem|mmap)\.' | xargs rm
cp -r "$packages/tinygrad" bench/kit.py bench/process.py samples/tinygrad/run_onnx.py "$kit/python"
find "$kit" -name __pycache__ -prune -exec rm -r {} +
for library in $(ldd "$kit"/bin/* "$own_standard"/lib-dynload/* | awk '/=>/ && !/lib[cm]\.so/ { print $3 }' | sort -u); do
    cp -L "$library" "$kit/lib"
done

# Python links an XML parser that nothing here calls, and that alone would need glibc 2.36, which Ubuntu 22.04 lacks.
# A driver may use the machine's own, so run.sh takes this stand-in only where there is none.
nm --dynamic --undefined-only "$kit/bin/python3" | awk '$2 ~ /^XML_/ { print "void " $2 "(void) { __builtin_trap(); }" }' |
    gcc -shared -fPIC -x c - -o "$kit/no-xml/libexpat.so.1"
rm "$kit/lib/libexpat.so.1"

cp "$packages"/tinygrad-*.dist-info/licenses/LICENSE "$kit/licenses/tinygrad"
for package in "$(basename "$standard")" time ocl-icd-libopencl1 libcjson1 libffi8 libsqlite3-0 zlib1g; do
    cp "/usr/share/doc/$package/copyright" "$kit/licenses/$package"
done
echo "The nets are timm's mobilenetv2_100.ra_in1k and vit_tiny_patch16_224.augreg_in21k_ft_in1k, under Apache-2.0." >"$kit/licenses/nets"
for net in mobilenet-v2 vit-tiny; do $python samples/nets/pretrained_net.py $net "$kit/nets/$net.onnx"; done

XZ_OPT='-T0 -1' tar -C "$build/kit" --owner=0 --group=0 -cJf "$build/thneed-gpu-kit.tar.xz" thneed-gpu-kit
du -h --apparent-size "$build/thneed-gpu-kit.tar.xz"
