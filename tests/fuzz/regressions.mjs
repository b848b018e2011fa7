// For each target, inputs that once went wrong, as { name: content }.
export const regressions = {};
