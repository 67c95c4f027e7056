// An error model for Selene. From the time in its argument on, every plain measurement reports 1.

#include <selene/error_model.h>

static uint64_t deadline, now;
static SimulatorHandle simulator;
static ErrorModelSetResultHandle results;

static void rxy(void* self, uint64_t q, double theta, double phi) {
    simulator.interface.rxy_fn(simulator.instance, q, theta, phi);
}
static void rz(void* self, uint64_t q, double theta) { simulator.interface.rz_fn(simulator.instance, q, theta); }
static void rzz(void* self, uint64_t a, uint64_t b, double theta) {
    simulator.interface.rzz_fn(simulator.instance, a, b, theta);
}
static void reset(void* self, uint64_t q) { simulator.interface.reset_fn(simulator.instance, q); }
static void set_time(void* self, uint64_t start, uint64_t duration) { now = start; }
static void measure(void* self, uint64_t q, uint64_t id) {
    const bool outcome = simulator.interface.measure_fn(simulator.instance, q) == 1;
    results.interface.set_bool_result_fn(results.instance, id, outcome || now >= deadline);
}
static void measure_leaked(void* self, uint64_t q, uint64_t id) {
    results.interface.set_u64_result_fn(results.instance, id, simulator.interface.measure_fn(simulator.instance, q));
}

static SeleneErrno init(void** self, uint64_t qubits, uint32_t argc, const char* const* argv) {
    char* end;
    deadline = strtoull(argv[argc - 1], &end, 10);
    return *end != 0;
}
static SeleneErrno start_shot(void* self, uint64_t shot, uint64_t seed) { return 0; }
static SeleneErrno end_shot(void* self) { return 0; }
static SeleneErrno handle(void* self, RuntimeExtractOperationHandle batch, SimulatorHandle its_simulator,
                          ErrorModelSetResultHandle its_results) {
    simulator = its_simulator;
    results = its_results;
    const RuntimeGetOperationHandle collector = {
        NULL, {measure, measure_leaked, reset, NULL, set_time, rzz, rxy, rz, NULL}};
    batch.interface.extract_fn(batch.instance, collector);
    return 0;
}

const SeleneErrorModelPluginDescriptorV1 selene_error_model_plugin_descriptor_v1 = {
    sizeof(SeleneErrorModelPluginDescriptorV1), SELENE_ERROR_MODEL_CURRENT_API_VERSION, init, NULL, start_shot, end_shot,
    handle, NULL};
