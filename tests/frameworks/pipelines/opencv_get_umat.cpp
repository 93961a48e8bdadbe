// Wraps host pictures with Mat::getUMat: 64 x 64 BGR bytes in, 64 x 64 bytes out.
#include <opencv2/imgproc.hpp>

#include <fstream>

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    std::ifstream input(argv[1], std::ios::binary);
    std::ofstream output(argv[2], std::ios::binary);
    cv::Mat picture(64, 64, CV_8UC3);
    while (input.read(picture.ptr<char>(), picture.total() * picture.elemSize())) {
        cv::UMat wrapped = picture.getUMat(cv::ACCESS_READ), gray, mirrored, difference;
        cv::cvtColor(wrapped, gray, cv::COLOR_BGR2GRAY);
        cv::flip(gray, mirrored, 1);
        cv::absdiff(gray, mirrored, difference);
        cv::Mat result = difference.getMat(cv::ACCESS_READ);
        output.write(result.ptr<char>(), result.total());
    }
    return output.flush() ? 0 : 1;
}
