// Runs a tinygrad-era file by the format's description alone, and shares no code with the engine. It has the
// habits of openpilot's loader on a PC: inputs are fed from the last, images are 2D and have memory of their
// own, every 8-byte argument is an id, the local size is always passed, programs are built without options,
// and all of an output's buffer is copied.
//
// Usage: openpilot_loader MODEL INPUT OUTPUT. A model without inputs runs a frame for each byte.
#define CL_TARGET_OPENCL_VERSION 120
#include "json.hpp"

#include <CL/cl.h>
#include <fstream>
#include <iostream>
#include <iterator>

namespace
{

void check(cl_int status, const std::string &action)
{
    if (status != CL_SUCCESS)
        throw std::runtime_error(action + " failed with " + std::to_string(status));
}

class Bytes
{
  public:
    explicit Bytes(const char *path)
    {
        std::ifstream file(path, std::ios::binary);
        if (!file)
            throw std::runtime_error(std::string("cannot read ") + path);
        content.assign(std::istreambuf_iterator<char>(file), {});
    }

    bool is_spent() const
    {
        return position == content.size();
    }

    std::string take(size_t size)
    {
        if (size > content.size() - position)
            throw std::runtime_error("a file ends early");
        position += size;
        return content.substr(position - size, size);
    }

  private:
    std::string content;
    size_t position = 0;
};

class Model
{
  public:
    explicit Model(Bytes file)
    {
        open_device();
        uint32_t length;
        memcpy(&length, file.take(sizeof length).data(), sizeof length);
        header = JsonParser::parse(file.take(length));
        for (const Json &object : header["objects"].items) {
            size_t size = object["size"].number;
            add_object(object, object["needs_load"].number ? file.take(size) : std::string(size, 0));
        }
        for (const auto &[name, source] : header["programs"].fields)
            add_source(name, source.bytes);
        for (const Json &binary : header["binaries"].items)
            add_binary(binary["name"].bytes, file.take(binary["length"].number));
        if (!file.is_spent())
            throw std::runtime_error("bytes follow the last blob");
    }

    void run_frame(Bytes &input, std::ostream &output)
    {
        if (header["inputs"].items.empty())
            input.take(1);
        const std::vector<Json> &ports = header["inputs"].items;
        for (const Json &port : std::vector<Json>(ports.rbegin(), ports.rend())) {
            std::string bytes = input.take(port["size"].number);
            check(clEnqueueWriteBuffer(queue, objects.at(port["buffer_id"].bytes), CL_TRUE, 0, bytes.size(),
                                       bytes.data(), 0, nullptr, nullptr),
                  "writing an input");
        }
        for (const Json &launch : header["kernels"].items)
            enqueue(launch);
        for (const Json &port : header["outputs"].items)
            output << read_whole(objects.at(port["buffer_id"].bytes));
    }

  private:
    Json header;
    cl_device_id device = nullptr;
    cl_context context = nullptr;
    cl_command_queue queue = nullptr;
    std::map<std::string, cl_mem> objects;
    std::map<std::string, cl_kernel> kernels;

    void open_device()
    {
        cl_platform_id platform;
        cl_int status;
        check(clGetPlatformIDs(1, &platform, nullptr), "finding a platform");
        check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr), "finding a device");
        context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, &status);
        check(status, "creating a context");
        queue = clCreateCommandQueue(context, device, 0, &status);
        check(status, "creating a queue");
    }

    cl_mem create_buffer(std::string &bytes)
    {
        cl_int status;
        cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, bytes.size(), bytes.data(), &status);
        check(status, "creating a buffer");
        return buffer;
    }

    cl_mem create_image(const Json &object, std::string &bytes)
    {
        if (object["arg_type"].bytes != "image2d_t")
            throw std::runtime_error("a 1D image cannot be made without its buffer");
        if (!object["buffer_id"].bytes.empty())
            throw std::runtime_error("the buffer under an image would be released");
        cl_image_format format = {CL_RGBA, CL_HALF_FLOAT};
        if (object["float32"].number)
            format.image_channel_data_type = CL_FLOAT;
        cl_image_desc layout = {};
        layout.image_type = CL_MEM_OBJECT_IMAGE2D;
        layout.image_width = object["width"].number;
        layout.image_height = object["height"].number;
        size_t pitch = object["row_pitch"].number;
        if (bytes.size() != layout.image_height * pitch)
            throw std::runtime_error("an image's size is not its height times its pitch");
        if (!object["needs_load"].number)
            bytes.assign(bytes.size(), 0x55);
        cl_int status;
        cl_mem image = clCreateImage(context, 0, &format, &layout, nullptr, &status);
        check(status, "creating an image");
        // Oclgrind would ignore the pitch of bytes that are given at creation.
        const size_t origin[3] = {}, extent[3] = {layout.image_width, layout.image_height, 1};
        check(clEnqueueWriteImage(queue, image, CL_TRUE, origin, extent, pitch, 0, bytes.data(), 0, nullptr,
                                  nullptr),
              "filling an image");
        return image;
    }

    void add_object(const Json &object, std::string bytes)
    {
        const std::string &type = object["arg_type"].bytes;
        bool is_image = type == "image2d_t" || type == "image1d_t";
        objects[object["id"].bytes] = is_image ? create_image(object, bytes) : create_buffer(bytes);
    }

    void add_kernel(const std::string &name, cl_program program)
    {
        check(clBuildProgram(program, 1, &device, "", nullptr, nullptr), "building " + name);
        cl_int status;
        kernels[name] = clCreateKernel(program, name.c_str(), &status);
        check(status, "creating " + name);
    }

    void add_source(const std::string &name, const std::string &source)
    {
        const char *text = source.c_str();
        add_kernel(name, clCreateProgramWithSource(context, 1, &text, nullptr, nullptr));
    }

    void add_binary(const std::string &name, const std::string &binary)
    {
        const auto *bytes = reinterpret_cast<const unsigned char *>(binary.data());
        size_t size = binary.size();
        add_kernel(name, clCreateProgramWithBinary(context, 1, &device, &size, &bytes, nullptr, nullptr));
    }

    cl_int set_argument(cl_kernel kernel, cl_uint index, const std::string &bytes, size_t size)
    {
        if (size != sizeof(cl_mem))
            return clSetKernelArg(kernel, index, size, bytes.empty() ? nullptr : bytes.data());
        cl_mem object = objects.count(bytes) ? objects[bytes] : nullptr;
        return clSetKernelArg(kernel, index, size, &object);
    }

    void enqueue(const Json &launch)
    {
        const std::string &name = launch["name"].bytes;
        cl_kernel kernel = kernels.at(name);
        for (int i = 0; i < launch["num_args"].number; i++)
            check(set_argument(kernel, i, launch["args"].items.at(i).bytes,
                               launch["args_size"].items.at(i).number),
                  "setting argument " + std::to_string(i) + " of " + name);
        std::vector<size_t> global, local;
        for (int axis = 0; axis < launch["work_dim"].number; axis++) {
            global.push_back(launch["global_work_size"].items.at(axis).number);
            local.push_back(launch["local_work_size"].items.at(axis).number);
            if (local.back() == 0) // some drivers would forgive it
                throw std::runtime_error(name + " has no local size");
        }
        check(clEnqueueNDRangeKernel(queue, kernel, global.size(), nullptr, global.data(), local.data(), 0,
                                     nullptr, nullptr),
              "launching " + name);
    }

    std::string read_whole(cl_mem buffer)
    {
        size_t size;
        check(clGetMemObjectInfo(buffer, CL_MEM_SIZE, sizeof size, &size, nullptr), "measuring an output");
        std::string bytes(size, 0);
        check(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, size, bytes.data(), 0, nullptr, nullptr),
              "reading an output");
        return bytes;
    }
};

} // namespace

int main(int count, char **words)
try {
    if (count != 4)
        throw std::runtime_error("expected MODEL INPUT OUTPUT");
    Model model{Bytes(words[1])};
    Bytes input(words[2]);
    std::ofstream output(words[3], std::ios::binary);
    while (!input.is_spent())
        model.run_frame(input, output);
    return output.flush() ? 0 : 1;
} catch (const std::exception &error) {
    std::cerr << "openpilot_loader: " << error.what() << '\n';
    return 1;
}
