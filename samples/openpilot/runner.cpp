// A runner in the style of openpilot's Thneed class, on thneed.h. It takes a model in any of the formats.
//
// Usage: openpilot_runner MODEL INPUT OUTPUT. A frame of INPUT holds the model's inputs in order.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <thneed.h>

#include <fstream>
#include <iostream>
#include <memory>
#include <vector>

using Tensors = std::vector<std::vector<char>>;

static void check(thneed_status status)
{
    if (status != THNEED_OK)
        throw std::runtime_error(thneed_last_error());
}

static void check_opencl(cl_int status)
{
    if (status != CL_SUCCESS)
        throw std::runtime_error("OpenCL error " + std::to_string(status));
}

class Thneed
{
  public:
    std::vector<const thneed_port *> inputs;
    Tensors outputs;

    explicit Thneed(const char *path)
    {
        thneed_model *loaded;
        check(thneed_model_load(path, &loaded));
        model.reset(loaded);
        thneed_session *created;
        check(thneed_session_create(loaded, nullptr, &created));
        session.reset(created);
        for (size_t i = 0; const thneed_port *port = thneed_model_input(loaded, i); i++)
            inputs.push_back(port);
        for (size_t i = 0; const thneed_port *port = thneed_model_output(loaded, i); i++)
            check(thneed_session_set_output(created, port->name, outputs.emplace_back(port->size).data(),
                                            port->size));
    }

    // A buffer for your own kernels to fill. From now on the input comes from there. The session owns it.
    cl_mem input_clmem(size_t index)
    {
        cl_int status;
        cl_mem buffer = clCreateBuffer(thneed_session_context(session.get()), CL_MEM_READ_WRITE,
                                       inputs.at(index)->size, nullptr, &status);
        check_opencl(status);
        thneed_status bound = thneed_session_bind_input(session.get(), inputs[index]->name, buffer);
        clReleaseMemObject(buffer);
        check(bound);
        return buffer;
    }

    cl_command_queue command_queue() const
    {
        return thneed_session_queue(session.get());
    }

    // Inputs by position. As in openpilot, a null pointer leaves that input alone.
    void execute(const std::vector<const void *> &data)
    {
        for (size_t i = 0; i < inputs.size(); i++)
            if (data.at(i))
                check(thneed_session_set_input(session.get(), inputs[i]->name, data[i], inputs[i]->size));
        check(thneed_session_run(session.get()));
    }

  private:
    std::unique_ptr<thneed_model, void (*)(thneed_model *)> model{nullptr, thneed_model_destroy};
    std::unique_ptr<thneed_session, void (*)(thneed_session *)> session{nullptr, thneed_session_destroy};
};

static void run_frames(Thneed &thneed, std::istream &input, std::ostream &output)
{
    // The first input stands for a camera frame, which is prepared on the device.
    cl_mem camera = thneed.input_clmem(0);
    Tensors frame;
    std::vector<const void *> data;
    for (const thneed_port *port : thneed.inputs)
        data.push_back(frame.emplace_back(port->size).data());
    data[0] = nullptr;
    while (input.peek() != EOF) {
        for (auto &tensor : frame)
            if (!input.read(tensor.data(), static_cast<std::streamsize>(tensor.size())))
                throw std::runtime_error("the input ends inside a frame");
        check_opencl(clEnqueueWriteBuffer(thneed.command_queue(), camera, CL_TRUE, 0, frame[0].size(),
                                          frame[0].data(), 0, nullptr, nullptr));
        thneed.execute(data);
        for (const auto &tensor : thneed.outputs)
            output.write(tensor.data(), static_cast<std::streamsize>(tensor.size()));
    }
}

int main(int argc, char **argv)
try {
    if (argc != 4)
        throw std::runtime_error("expected MODEL INPUT OUTPUT");
    Thneed thneed(argv[1]);
    std::ifstream input(argv[2], std::ios::binary);
    if (!input)
        throw std::runtime_error(std::string("cannot read ") + argv[2]);
    std::ofstream output(argv[3], std::ios::binary);
    run_frames(thneed, input, output);
    if (!output.flush())
        throw std::runtime_error(std::string("cannot write ") + argv[3]);
} catch (const std::exception &error) {
    std::cerr << "openpilot_runner: " << error.what() << '\n';
    return 1;
}
