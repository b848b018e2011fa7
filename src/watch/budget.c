#include "watch/budget.h"

#include "base/macros.h"

/* The part of the budget that is set aside for the first job of a tool. */
enum { FIRST_JOB_DIVISOR = 4 };

/* Admitted jobs that do nothing for this long may be waiting for one that we hold. */
static const uint64_t STANDSTILL = 10 * SECOND;

/* What the running jobs have been promised. */
typedef struct {
    uint64_t total, largest;
    size_t admitted;
} Load;

static Guess *guess_for(Budget *budget, Build *build, const Job *job) {
    static Guess none;
    FOR_EACH (guess, &budget->guesses)
        if (guess->tool == job->tool && guess->work == job->work) return guess;
    Guess guess = {job->tool, job->work};
    if (budget->history)
        guess.peak = history_expect_tool(budget->history, job->tool, work_name(job->work));
    return build_push(build, &budget->guesses, guess) ? &vec_last(&budget->guesses) : &none;
}

static uint64_t need_of(Budget *budget, Build *build, const Job *job) {
    uint64_t expected = job->expected ? job->expected : guess_for(budget, build, job)->peak;
    return MAX(expected ? expected : budget->size / FIRST_JOB_DIVISOR, job->size);
}

static void add_to_load(Load *load, uint64_t need) {
    load->total += need;
    load->largest = MAX(load->largest, need);
    load->admitted++;
}

static Load load_of(Budget *budget, Build *build) {
    Load load = {0};
    FOR_EACH (each, &build->running) {
        const Job *job = *each;
        if (job->gate != GATE_ADMITTED) {
            load.total += job->size;
            continue;
        }
        Guess *guess = guess_for(budget, build, job);
        if (guess->peak) guess->peak = MAX(guess->peak, job->peak);
        add_to_load(&load, need_of(budget, build, job));
    }
    return load;
}

static bool awaits_first_peak(Budget *budget, Build *build, const Job *job) {
    if (job->expected || guess_for(budget, build, job)->peak) return false;
    FOR_EACH (other, &build->running)
        if ((*other)->gate == GATE_ADMITTED && (*other)->tool == job->tool &&
            (*other)->work == job->work)
            return true;
    return false;
}

static bool at_standstill(Budget *budget, const Build *build, uint64_t now) {
    uint64_t cpu_ns = 0;
    FOR_EACH (job, &build->running)
        if ((*job)->gate == GATE_ADMITTED) cpu_ns += (*job)->cpu_ns;
    if (cpu_ns >= budget->cpu_ns && is_idle(cpu_ns - budget->cpu_ns, STANDSTILL))
        return now - budget->cpu_since >= STANDSTILL;
    budget->cpu_ns = cpu_ns;
    budget->cpu_since = now;
    return false;
}

/* A held process takes no signal, so it has to run in order to end. */
static bool is_asked_to_end(const Job *job) {
    for (const Member *process = job->processes; process; process = process->next_in_job)
        if (process->ending) return true;
    return false;
}

void budget_admit(Budget *budget, Build *build) {
    uint64_t now = build_now(build), set_aside = 0;
    bool stands_still = at_standstill(budget, build, now), passed_one = false;
    Load load = load_of(budget, build);
    FOR_EACH (each, &build->running) {
        Job *job = *each;
        if (job->gate != GATE_WAITING) continue;
        bool is_new = !job->considered;
        job->considered = true;
        if (is_new && budget->history)
            job->expected = history_expect_job(budget->history, &job->key);
        uint64_t need = need_of(budget, build, job);
        bool must = !load.admitted || stands_still || is_asked_to_end(job);
        if (!must && awaits_first_peak(budget, build, job)) continue;
        if (!must && load.total - job->size + set_aside + need > budget->size) {
            /* Smaller jobs may pass the oldest, if it still fits once the largest has ended. */
            if (!passed_one) set_aside = need - MIN(need, load.largest);
            passed_one = true;
            continue;
        }
        /* One that is let through at once was never held, and starts now. */
        if (is_new)
            job->started += job_held_ns(job, now);
        else
            job->held_ns = job_held_ns(job, now);
        job->gate = GATE_ADMITTED;
        load.total -= job->size;
        add_to_load(&load, need);
        budget->cpu_since = now;
        stands_still = false;
    }
}

void budget_learn(Budget *budget, Build *build, const Job *job) {
    /* One that failed early says nothing of what a whole compilation takes. */
    bool telling = job->status == 0 || job->status == STATUS_UNKNOWN || job->killer;
    if (job->gate != GATE_ADMITTED || !telling) return;
    Guess *guess = guess_for(budget, build, job);
    guess->peak = MAX(guess->peak, job->peak);
}

void budget_free(Budget *budget) {
    vec_free(&budget->guesses);
}
