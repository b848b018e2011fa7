#include "runtime/ledger.h"

#include "runtime/text.h"

TagAccount *hh__ledger_account(Ledger *ledger, hh_tag tag) {
    if (tag >= ledger->tag_count && !hh_tag_name(tag)) tag = HH_TAG_OTHER;
    while (ledger->tag_count <= tag) ledger->tags[ledger->tag_count++] = (TagAccount){0};
    return &ledger->tags[tag];
}

static void raise_to(uint64_t *peak, uint64_t bytes) {
    if (bytes > *peak) *peak = bytes;
}

bool hh__ledger_add(Ledger *ledger, hh_tag tag, uint64_t bytes) {
    TagAccount *account = hh__ledger_account(ledger, tag);
    account->bytes += bytes;
    ledger->bytes += bytes;
    raise_to(&account->own_peak, account->bytes);
    if (ledger->phase) raise_to(&ledger->phase->peak, ledger->bytes);
    if (ledger->bytes <= ledger->peak) return false;
    ledger->peak = ledger->bytes;
    ledger->peak_phase = ledger->phase;
    ledger->at_peak = true;
    return true;
}

void hh__ledger_subtract(Ledger *ledger, hh_tag tag, uint64_t bytes) {
    if (ledger->at_peak) {
        for (size_t i = 0; i < ledger->tag_count; i++)
            ledger->tags[i].at_peak = ledger->tags[i].bytes;
        ledger->at_peak = false;
    }
    hh__ledger_account(ledger, tag)->bytes -= bytes;
    ledger->bytes -= bytes;
}

static hh_phase_figures *find_phase(Ledger *ledger, const char *name) {
    hh_phase_figures fresh = {0};
    copy_cut(fresh.name, name, HH_MAX_LABEL);
    for (size_t i = 0; i < ledger->phase_count; i++)
        if (strcmp(ledger->phases[i].name, fresh.name) == 0) return &ledger->phases[i];
    if (ledger->phase_count == HH_MAX_PHASES - 1) copy_cut(fresh.name, "other", HH_MAX_LABEL);
    if (ledger->phase_count < HH_MAX_PHASES) ledger->phases[ledger->phase_count++] = fresh;
    return &ledger->phases[ledger->phase_count - 1];
}

void hh__ledger_enter_phase(Ledger *ledger, const char *name, uint64_t now) {
    if (ledger->phase) ledger->phase->time_ns += now - ledger->phase_began_ns;
    ledger->phase_began_ns = now;
    ledger->phase = name ? find_phase(ledger, name) : NULL;
    if (ledger->phase) raise_to(&ledger->phase->peak, ledger->bytes);
}

void hh__ledger_describe(const Ledger *ledger, uint64_t now, ReportSpace *space) {
    hh_report *report = &space->report;
    report->peak = ledger->peak;
    if (ledger->peak_phase)
        report->peak_phase = space->phases[ledger->peak_phase - ledger->phases].name;

    report->tags = space->tags;
    report->tag_count = 0;
    for (hh_tag tag = 0; tag < ledger->tag_count; tag++) {
        const TagAccount *account = &ledger->tags[tag];
        if (account->own_peak == 0) continue;
        space->tags[report->tag_count++] = (hh_tag_figures){
            .tag = tag,
            .at_peak = ledger->at_peak ? account->bytes : account->at_peak,
            .own_peak = account->own_peak,
        };
    }

    report->phases = space->phases;
    report->phase_count = ledger->phase_count;
    for (size_t i = 0; i < ledger->phase_count; i++) space->phases[i] = ledger->phases[i];
    if (!ledger->phase) return;
    hh_phase_figures *current = &space->phases[ledger->phase - ledger->phases];
    current->time_ns += now - ledger->phase_began_ns;
    report->current_phase = current->name;
}
