"""OpenCV's MOG2, whose learning rate differs in the first frame: 64 x 64 BGR bytes in, a mask out."""

import cv2
from frame_files import map_frames

subtractor = cv2.createBackgroundSubtractorMOG2()
map_frames(lambda picture: subtractor.apply(cv2.UMat(picture), learningRate=0.05).get(), (64, 64, 3))
