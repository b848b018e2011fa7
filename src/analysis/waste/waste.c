#include "analysis/waste/waste.h"

#include "analysis/waste/values.h"

static int by_bytes(const void *left, const void *right) {
    const Slack *a = left, *b = right;
    return a->bytes != b->bytes ? COMPARE(b->bytes, a->bytes) : COMPARE(a->example, b->example);
}

static void take_slack(Waste *waste, SlackSums *sums) {
    for (SlackKind kind = 0; kind < SLACK_KINDS; kind++) {
        waste->slack[kind] = sums->lists[kind];
        sums->lists[kind] = (SlackList){0};
        vec_sort(&waste->slack[kind], by_bytes);
    }
    slack_free(sums);
}

bool waste_find(Waste *waste, const Analysis *analysis, Error *error) {
    *waste = (Waste){0};
    Values values = {analysis->heap, &waste->holdings};
    SlackSums sums = {0};
    Uses uses = {0};
    bool ok = holdings_find(&waste->holdings, analysis, error) &&
              values_read(&values, &sums, error) && values_hash(&values, error) &&
              slack_add_boxes_and_empties(&sums, &values, error) &&
              forecast_list_uses(&values, &uses, error) && values_group(&values, error) &&
              forecast_savings(&values, &uses, waste, error);
    vec_free(&uses);
    ok = ok && find_duplicates(&values, waste, error);
    take_slack(waste, &sums);
    column_free(values.marks);
    column_free(values.hashes);
    column_free(values.first_equal);
    column_free(values.by_value);
    column_free(values.referrers);
    return ok;
}

void waste_free(Waste *waste) {
    holdings_free(&waste->holdings);
    vec_free(&waste->owners);
    vec_free(&waste->cut_string_owners);
    for (Copied kind = 0; kind < COPIED_KINDS; kind++) vec_free(&waste->duplicates[kind]);
    for (SlackKind kind = 0; kind < SLACK_KINDS; kind++) vec_free(&waste->slack[kind]);
}
