// The one entry from Python. host_side/requests.py packs its requests and reads its replies.
#include <iostream>
#include <vector>

#include "aicore/host_hooks.h"
#include "library.h"

AICORE_EXPORT void aicore_catch_signals();

namespace aicore::host {
namespace {

enum class Action : int64_t { Describe, InferShapes, InferDataTypes, Tile, RestoreGlobals };

constexpr size_t TILING_CAPACITY = 1 << 16;

// The state of a call is not on the stack, since a crash leaves that with no destructor run.
std::vector<int64_t> request;
std::string reply;
int64_t status;

class Reader {
public:
    int64_t Word() { return *next_++; }

    // Null where the length is negative.
    void* Bytes()
    {
        const int64_t length = Word();
        int64_t* start = next_;
        next_ += (length + 7) / 8;
        return length < 0 ? nullptr : start;
    }

private:
    int64_t* next_ = request.data();
};

class TensorStore {
public:
    Tensors Read(Reader& reader)
    {
        present_.clear();
        declared_.clear();
        for (int64_t left = reader.Word(); left > 0; left--) {
            const int64_t count = reader.Word();
            declared_.emplace_back(present_.size(), count);
            for (int64_t instance = 0; instance < count; instance++) {
                ReadOne(reader);
            }
        }
        return {present_.data(), present_.size(), declared_.data(), declared_.size()};
    }

private:
    void ReadOne(Reader& reader)
    {
        const auto dtype = static_cast<ge::DataType>(reader.Word());
        const auto format = static_cast<ge::Format>(reader.Word());
        gert::StorageShape shape;
        for (int64_t rank = reader.Word(); rank > 0; rank--) {
            shape.MutableOriginShape().AppendDim(reader.Word());
        }
        shape.MutableStorageShape() = shape.GetOriginShape();
        void* values = reader.Bytes();
        const auto placement = values != nullptr ? gert::kOnHost : gert::kOnDeviceHbm;
        const gert::StorageFormat formats(format, format, {});
        present_.emplace_back(shape, formats, placement, dtype, values);
    }

    std::vector<gert::Tensor> present_;
    std::vector<gert::AnchorInstanceInfo> declared_;
};

const gert::ComputeNodeInfo& ReadNode(Reader& reader)
{
    static gert::ComputeNodeInfo node;
    static TensorStore inputs;
    static TensorStore outputs;
    static std::vector<const void*> attributes;
    node.type = static_cast<const char*>(reader.Bytes());
    node.inputs = inputs.Read(reader);
    node.outputs = outputs.Read(reader);
    attributes.resize(reader.Word());
    for (const void*& value : attributes) {
        value = reader.Bytes();
    }
    node.attributes = {attributes.data(), attributes.size()};
    call.node = &node;
    return node;
}

void Reply(std::initializer_list<int64_t> words)
{
    reply.append(reinterpret_cast<const char*>(words.begin()), words.size() * sizeof(int64_t));
}

void InferShapes(const Registered& functions, const gert::ComputeNodeInfo& node)
{
    gert::InferShapeContext context(node);
    status = functions.inferShape(&context);
    // A function that sets nothing must not pass for one whose outputs are scalars.
    const bool inferred = context.outputsReached;
    for (size_t index = 0; index < node.GetOutputsNum(); index++) {
        const gert::Shape shape = inferred ? *context.GetOutputShape(index) : gert::Shape({-1});
        const auto rank = static_cast<int64_t>(std::min(shape.GetDimNum(), shape.kMaxDimNum));
        Reply({rank});
        for (int64_t axis = 0; axis < rank; axis++) {
            Reply({shape[axis]});
        }
    }
}

void InferDataTypes(const Registered& functions, const gert::ComputeNodeInfo& node)
{
    gert::InferDataTypeContext context(node);
    status = functions.inferDataType(&context);
    for (size_t index = 0; index < node.GetOutputsNum(); index++) {
        Reply({context.GetOutputDataType(index)});
    }
}

void Tile(const Registered& functions, const gert::ComputeNodeInfo& node)
{
    static std::vector<char> buffer;
    buffer.resize(std::max(TILING_CAPACITY, functions.mostTilingBytes));
    memset(buffer.data(), call.unsetByte, buffer.size());
    call.tilingBuffer = buffer.data();
    gert::TilingData data;
    data.Init(buffer.size(), buffer.data());
    Launch launch;
    memset(launch.workspaces, call.unsetByte, sizeof(launch.workspaces));

    void* compileInfo = nullptr;
    if (functions.parse != nullptr) {
        compileInfo = functions.createCompileInfo();
        gert::TilingParseContext parsing(node, compileInfo);
        status = functions.parse(&parsing);
    }
    if (status == ge::GRAPH_SUCCESS) {
        gert::TilingContext context(node, compileInfo, data, launch);
        status = functions.tiling(&context);
    }
    if (compileInfo != nullptr) {
        functions.destroyCompileInfo(compileInfo);
    }
    if (status == ge::GRAPH_SUCCESS && data.GetDataSize() > buffer.size()) {
        aicore_fail("SetDataSize is given %zu B, and the buffer holds %zu B", data.GetDataSize(),
                    buffer.size());
    }
    Reply({WordOf(call.tilingStruct), launch.blockDim, static_cast<int64_t>(launch.tilingKey),
           launch.scheduleMode, static_cast<int64_t>(launch.workspaces[0])});
    Reply({static_cast<int64_t>(launch.workspaceCount)});
    reply.append(buffer.data(), std::min(data.GetDataSize(), buffer.size()));
}

}  // namespace
}  // namespace aicore::host

extern "C" void aicore_host_entry(void* /*arguments*/)
{
    using namespace aicore::host;
    Reader reader;
    const auto action = static_cast<Action>(reader.Word());
    if (action == Action::Describe) {
        reply += Describe();
        return;
    }
    if (action == Action::RestoreGlobals) {
        RestoreGlobals();
        return;
    }
    const gert::ComputeNodeInfo& node = ReadNode(reader);
    const auto act = action == Action::Tile          ? Tile
                     : action == Action::InferShapes ? InferShapes
                                                     : InferDataTypes;
    act(registry.find(node.type)->second, node);
}

struct AicoreHostReply {
    const char* bytes;  // the status, the input whose values were missed, and then the answer
    int64_t length;
    const char* log;
    decltype(aicore::HostCall::serve) serve;  // given by Python
};

// Returns null, or why the code stopped, as aicore_run does.
AICORE_EXPORT const char* aicore_host_call(const char* words, int64_t length, const void* platform,
                                           uint8_t unsetByte, double seconds, AicoreHostReply* out)
{
    using namespace aicore::host;
    static aicore::Module module = {aicore_host_run, nullptr, {"", nullptr, nullptr}};
    request.resize(length / sizeof(int64_t));
    memcpy(request.data(), words, length);
    call = {nullptr, platform, unsetByte, nullptr, nullptr, -1, ""};
    status = ge::GRAPH_SUCCESS;
    reply.assign(2 * sizeof(int64_t), 0);

    // A trial prints nothing, so that each line appears once.
    const auto printing = unsetByte != 0 ? std::ios::failbit : std::ios::goodbit;
    std::cout.setstate(printing);
    std::cerr.setstate(printing);
    aicore::HostCall guarded = {nullptr, out->serve, seconds, 0, 0, false};
    aicore_catch_signals();
    const char* reason = aicore_run(&module, &guarded);
    aicore_host_finish();
    std::cout.clear();
    std::cerr.clear();

    const int64_t head[] = {status, call.inputWithoutValues};
    memcpy(reply.data(), head, sizeof(head));
    *out = {reply.data(), static_cast<int64_t>(reply.size()), call.log.c_str(), out->serve};
    return reason;
}
