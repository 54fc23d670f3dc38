// Saves the output of each of llama.cpp's nodes for one batch of tokens. docs/models.md compares them with
// those of the source model.
//
//     closeup header > closeup.h
//     c++ -std=c++17 -I. dump_nodes.cc -lllama -lggml -lggml-base -o dump_nodes
//     ./dump_nodes model.gguf nodes 504 3575 282 4649 314

#include <llama.h>

#include <algorithm>
#include <filesystem>
#include <string>
#include <vector>

#include "closeup.h"

namespace {

struct Dump {
    std::filesystem::path folder;
    int count = 0;
    bool has_failed = false;
};

// The numbers give the files their running order.
std::string file_name(int number, std::string node) {
    std::replace(node.begin(), node.end(), '/', '_');
    char digits[16];
    snprintf(digits, sizeof digits, "%04d_", number);
    return digits + node + ".npy";
}

// ggml asks first whether a node is wanted, and calls again once it is computed.
bool on_node(ggml_tensor *node, bool is_asking, void *user_data) {
    // The views of the cache are f16, and mostly unwritten.
    if (is_asking) return node->type == GGML_TYPE_F32 && ggml_nelements(node) > 0;

    std::vector<char> bytes(ggml_nbytes(node));
    ggml_backend_tensor_get(node, bytes.data(), 0, bytes.size());
    // ggml lists the innermost axis first, and counts strides in bytes.
    std::vector<int64_t> shape, strides;
    for (int axis = ggml_n_dims(node) - 1; axis >= 0; --axis) {
        shape.push_back(node->ne[axis]);
        strides.push_back(node->nb[axis] / sizeof(float));
    }
    Dump &dump = *static_cast<Dump *>(user_data);
    const auto path = dump.folder / file_name(dump.count++, node->name);
    dump.has_failed |= !closeup_save(path.c_str(), closeup::view(CLOSEUP_F32, bytes.data(), shape, strides));
    return !dump.has_failed;
}

int fail(const char *message) {
    fprintf(stderr, "%s\n", message);
    return 1;
}

}  // namespace

int main(int argc, char **argv) {
    if (argc < 4) return fail("usage: dump_nodes MODEL.gguf FOLDER TOKEN...");
    Dump dump{argv[2]};
    if (!std::filesystem::create_directories(dump.folder)) return fail("the folder exists; give a new one");

    ggml_backend_load_all();
    llama_model *model = llama_model_load_from_file(argv[1], llama_model_default_params());
    if (!model) return fail("the model could not be loaded");
    llama_context_params settings = llama_context_default_params();
    settings.cb_eval = on_node;
    settings.cb_eval_user_data = &dump;
    llama_context *context = llama_init_from_model(model, settings);
    if (!context) return fail("the context could not be made");

    llama_batch batch = llama_batch_init(argc - 3, 0, 1);
    for (batch.n_tokens = 0; batch.n_tokens < argc - 3; ++batch.n_tokens) {
        const int nth = batch.n_tokens;
        batch.token[nth] = atoi(argv[3 + nth]);
        batch.pos[nth] = nth;
        batch.n_seq_id[nth] = 1;
        batch.seq_id[nth][0] = 0;
        // Otherwise the last layer is computed for the last token alone.
        batch.logits[nth] = true;
    }
    const bool is_saved = llama_decode(context, batch) == 0 && !dump.has_failed;
    llama_batch_free(batch);
    llama_free(context);
    llama_model_free(model);
    return is_saved ? 0 : fail("the nodes could not be computed and saved");
}
