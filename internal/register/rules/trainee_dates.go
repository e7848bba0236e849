package rules

import "time"

// date reads a date field, and reports one that is given but unreadable.
func (r *report) date(field, value string) (time.Time, bool) {
	if IsBlank(value) {
		return time.Time{}, false
	}
	date, ok := ParseDate(value)
	if !ok {
		r.add(field, "invalid_date", "is invalid")
	}
	return date, ok
}

func (c Checker) checkBirth(r *report, v Values) {
	const field = "date_of_birth"
	now := c.Now.UTC()
	switch born, ok := r.date(field, v[field]); {
	case !ok:
	case born.Before(yearsAgo(now, 100)):
		r.add(field, "date_too_early", "is invalid")
	case born.After(now):
		r.add(field, "date_in_future", "must be in the past")
	case born.After(yearsAgo(now, 16)):
		r.add(field, "under_16", "cannot be less than 16 years ago")
	}
}

// checkCourseDates counts ahead in calendar years, whatever the messages say.
func (c Checker) checkCourseDates(r *report, v Values) {
	now := c.Now.UTC()
	start, hasStart := r.date("itt_start_date", v["itt_start_date"])
	if hasStart && start.Year() > now.Year()+1 {
		r.add("itt_start_date", "date_too_late", "must not be more than one year in the future")
	}
	const field = "itt_end_date"
	switch end, hasEnd := r.date(field, v[field]); {
	case !hasStart || !hasEnd:
	case end.Year() > now.Year()+5:
		r.add(field, "date_too_late", "must be within the next 5 years")
	case end.Before(yearsAgo(now, 10)):
		r.add(field, "date_too_early", "must be within the last 10 years")
	case !end.After(start):
		r.add(field, "date_before_start", "must be after itt_start_date")
	}
}

// checkStartDate reports whether trainee_start_date passed. A blank one takes
// the ITT start date, faults and all.
func (c Checker) checkStartDate(r *report, v Values) bool {
	const field = "trainee_start_date"
	now, before := c.Now.UTC(), len(*r)
	switch start, ok := r.date(field, startDate(v)); {
	case !ok:
	case start.Before(yearsAgo(now, 10)):
		r.add(field, "date_too_early", "Cannot be more than 10 years in the past")
	case start.After(now):
		if courseStart, ok := ParseDate(v["itt_start_date"]); !ok || !courseStart.Equal(start) {
			r.add(field, "date_in_future", "must be in the past")
		}
	}
	return len(*r) == before
}
