/* report.h - copies of reports. */
#ifndef RUNTIME_REPORT_H
#define RUNTIME_REPORT_H

#include <heaphound/report.h>

/* A copy in one allocation, which shares nothing with the original. */
hh_report *hh__report_copy(const hh_report *report);

#endif
