// Runs the workloads' groups on Google Benchmark, and writes its JSON.
#include <benchmark/benchmark.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <getopt.h>
#include <iostream>
#include <regex>
#include <string>
#include <vector>

#include "bench.h"
#include "bloomline.h"
extern "C" {
#include "machine.h"
#include "rounds.h"
#include "support.h"
#include "workloads/cpu.h"
}

using Run = benchmark::BenchmarkReporter::Run;

struct Contender {
    std::string name;
    bench_turn *turn;
    void (*reset)(void *);
    void *state;
    benchmark::UserCounters figures;
    std::vector<double> nanoseconds; // an item, round by round
};

struct bench_group {
    std::string name;
    bench_body *body;
    std::vector<char> parameters;
    std::vector<Contender> contenders;
};

namespace {

bench_depth depth = BENCH_QUICK;
double group_seconds = 0; // 0: as suits the depth
std::vector<bench_group> groups;
std::vector<Run> results;
std::string skipped;

struct Collector : benchmark::BenchmarkReporter {
    std::vector<Run> runs;
    bool ReportContext(const Context &) override {
        return true;
    }
    void ReportRuns(const std::vector<Run> &more) override {
        runs.insert(runs.end(), more.begin(), more.end());
    }
};

void take_turn(benchmark::State &state, const Contender *contender) {
    if (contender->reset) contender->reset(contender->state);
    size_t items = 0;
    while (state.KeepRunning()) items += contender->turn(contender->state);
    state.counters["items"] = static_cast<double>(items);
}

void record(const bench_group &group, const Contender &contender, Run run) {
    const Contender &ours = group.contenders[0];
    const round_summary summary = summarise_rounds(
        contender.nanoseconds.data(), ours.nanoseconds.data(), contender.nanoseconds.size());
    run.run_name = {};
    run.run_name.function_name = group.name + "/" + contender.name;
    run.report_label = contender.name;
    run.iterations = static_cast<benchmark::IterationCount>(run.counters["items"].value);
    const double seconds = summary.nanoseconds * 1e-9 * static_cast<double>(run.iterations);
    run.cpu_accumulated_time *= seconds / run.real_accumulated_time;
    run.real_accumulated_time = seconds;
    run.counters = contender.figures;
    run.counters["ratio"] = summary.ratio;
    run.counters["spread"] = summary.spread;
    run.counters["rounds"] = static_cast<double>(contender.nanoseconds.size());
    results.push_back(run);

    std::printf("  %-30s %10.2f ns", contender.name.c_str(), summary.nanoseconds);
    if (&contender != &ours)
        std::printf("  %s is %.2f times as fast", ours.name.c_str(), summary.ratio);
    for (const auto &figure : contender.figures)
        std::printf("  %s=%.3g", figure.first.c_str(), figure.second.value);
    std::printf("\n");
}

void write_json(const std::string &path) {
    machine here;
    describe_machine(&here);
    for (const machine_fact &fact : here.facts) benchmark::AddCustomContext(fact.name, fact.text);
    benchmark::AddCustomContext("peers", BENCH_PEERS);
    benchmark::AddCustomContext("depth", bench_depth_name(depth));
    benchmark::AddCustomContext("skipped", skipped);
    std::ofstream file(path);
    benchmark::JSONReporter reporter;
    reporter.SetOutputStream(&file);
    benchmark::BenchmarkReporter::Context::executable_name = "bloomline-bench";
    reporter.ReportContext({});
    reporter.ReportRuns(results);
    reporter.Finalize();
    BENCH_REQUIRE(file.flush().good());
}

// A function, because suites announce themselves before this file's globals are made.
std::vector<void (*)(bench_depth)> &suites() {
    static std::vector<void (*)(bench_depth)> announced;
    return announced;
}

const char usage[] =
    "Usage: bloomline-bench [--smoke | --full] [--seconds FOR_EACH_GROUP] [--filter REGEX]\n"
    "                       [--list] [--out FILE.json]\n"
    "Times are nanoseconds an item. A ratio says how many times as fast a group's first row is.\n";

int run(int argc, char **argv) {
    const option options[] = {{"smoke", 0, nullptr, 's'},   {"full", 0, nullptr, 'u'},
                              {"filter", 1, nullptr, 'f'},  {"list", 0, nullptr, 'l'},
                              {"out", 1, nullptr, 'o'},     {"help", 0, nullptr, 'h'},
                              {"seconds", 1, nullptr, 't'}, {nullptr, 0, nullptr, 0}};
    std::regex filter("");
    std::string out;
    bool list = false;
    for (int code; (code = getopt_long(argc, argv, "", options, nullptr)) != -1;) {
        if (code == 's' || code == 'u') depth = code == 's' ? BENCH_SMOKE : BENCH_FULL;
        if (code == 'f') filter = optarg;
        if (code == 't') group_seconds = std::stod(optarg);
        if (code == 'l') list = true;
        if (code == 'o') out = optarg;
        if (code == 'h' || code == '?') {
            std::fputs(usage, code == 'h' ? stdout : stderr);
            return code == 'h' ? 0 : 2;
        }
    }
    BENCH_REQUIRE(optind == argc && bloomline_default_kernel());
    if (group_seconds <= 0) group_seconds = depth == BENCH_FULL ? 3 : 0.7;
    int only_the_name = 1;
    benchmark::Initialize(&only_the_name, argv);
    setvbuf(stdout, nullptr, _IOLBF, 0);
    register_cpu_workloads(depth);
    for (auto suite : suites()) suite(depth);
    for (bench_group &group : groups) {
        if (!std::regex_search(group.name, filter)) continue;
        std::printf("%s\n", group.name.c_str());
        if (!list) group.body(&group, group.parameters.data());
        bench_remove_files();
    }
    if (!out.empty() && !list) write_json(out);
    return 0;
}

} // namespace

void bench_announce(void (*suite)(bench_depth)) {
    suites().push_back(suite);
}

void bench_register(const char *name, bench_body *body, const void *parameters, size_t size) {
    const char *bytes = static_cast<const char *>(parameters);
    groups.push_back({name, body, {bytes, bytes + size}, {}});
}

void bench_contender(bench_group *group, const char *name, bench_turn *turn,
                     void (*reset)(void *state), void *state) {
    group->contenders.push_back({name, turn, reset, state, {}, {}});
}

void bench_figure(bench_group *group, const char *name, double value) {
    group->contenders.back().figures[name] = value;
}

void bench_measure(bench_group *group) {
    const size_t min_rounds = depth == BENCH_SMOKE ? 1 : FEWEST_ROUNDS;
    const size_t max_rounds = depth == BENCH_SMOKE ? 1 : MOST_ROUNDS;
    const auto deadline =
        std::chrono::steady_clock::now() + std::chrono::duration<double>(group_seconds);
    benchmark::ClearRegisteredBenchmarks();
    for (const Contender &contender : group->contenders)
        benchmark::RegisterBenchmark(contender.name.c_str(), take_turn, &contender)
            ->Iterations(1)
            ->UseRealTime();
    Collector round;
    for (size_t done = 0;
         done < min_rounds || (done < max_rounds && std::chrono::steady_clock::now() < deadline);
         done++) {
        round.runs.clear();
        benchmark::RunSpecifiedBenchmarks(&round);
        for (size_t i = 0; i < round.runs.size(); i++)
            group->contenders[i].nanoseconds.push_back(round.runs[i].real_accumulated_time * 1e9 /
                                                       round.runs[i].counters["items"].value);
    }
    for (size_t i = 0; i < round.runs.size(); i++)
        record(*group, group->contenders[i], round.runs[i]);
    group->contenders.clear();
}

void bench_skip(bench_group *group, const char *what, const char *reason) {
    std::printf("  %-30s skipped: %s\n", what, reason);
    skipped += (skipped.empty() ? "" : ". ") + group->name + "/" + what + ": " + reason;
}

void bench_fail(const char *file, int line, const char *what) {
    std::fprintf(stderr, "%s:%d: FAILED: %s\n", file, line, what);
    bench_remove_files();
    std::exit(EXIT_FAILURE);
}

int main(int argc, char **argv) {
    try {
        return run(argc, argv);
    } catch (const std::exception &error) {
        std::fprintf(stderr, "bloomline-bench: %s\n", error.what());
        return 2;
    }
}
