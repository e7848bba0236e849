package submit

import (
	"net/http"
	"strconv"
	"time"
)

const (
	// Rate limits mostly count by the minute, and a gateway may not say so.
	defaultRetryAfter = time.Minute
	maxRetryAfter     = time.Hour
)

// RetryAfter is how long to hold back requests, given the Retry-After header of a 429.
func RetryAfter(header string) time.Duration {
	wait := defaultRetryAfter
	if seconds, err := strconv.Atoi(header); err == nil {
		wait = time.Duration(min(seconds, int(maxRetryAfter.Seconds()))) * time.Second
	} else if when, err := http.ParseTime(header); err == nil {
		wait = min(time.Until(when), maxRetryAfter)
	}
	return max(wait, time.Second)
}
