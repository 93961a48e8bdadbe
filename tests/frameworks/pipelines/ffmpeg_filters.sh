#!/bin/sh
# ffmpeg's OpenCL filters on raw video: 64 x 48 RGBA pixels in, 48 x 64 out.
exec ffmpeg -nostdin -loglevel error -y -init_hw_device opencl=cl:0.0 -filter_hw_device cl \
    -f rawvideo -pixel_format rgba -video_size 64x48 -i "$1" \
    -vf hwupload,avgblur_opencl=1,transpose_opencl,hwdownload,format=rgba -f rawvideo "$2"
