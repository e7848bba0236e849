package record

import (
	"errors"
	"fmt"
	"time"
	_ "time/tzdata" // A small container has no zones of its own.
)

// London is the time zone of every date and schedule.
var London = func() *time.Location {
	zone, err := time.LoadLocation("Europe/London")
	if err != nil {
		panic(err)
	}
	return zone
}()

// TimeOfDay is a time in London that comes exactly once every day, as HH:MM. It is a flag's value too.
type TimeOfDay string

const timeOfDayLayout = "15:04"

// Set parses a time of day. Its error reads on from the name of the setting.
func (t *TimeOfDay) Set(text string) error {
	parsed, err := time.Parse(timeOfDayLayout, text)
	switch {
	case err != nil:
		return fmt.Errorf("must be a time of day on the 24-hour clock, such as 02:00, not %q", text)
	case parsed.Hour() == 1:
		return errors.New("must not be between 01:00 and 01:59, which the clocks skip in March and repeat in October")
	}
	*t = TimeOfDay(parsed.Format(timeOfDayLayout))
	return nil
}

func (t TimeOfDay) String() string { return string(t) }

// Type names the value in a command's help.
func (TimeOfDay) Type() string { return "HH:MM" }

// Clock returns the hour and minute.
func (t TimeOfDay) Clock() (hour, minute int) {
	parsed, _ := time.Parse(timeOfDayLayout, string(t)) // Set has checked it
	return parsed.Hour(), parsed.Minute()
}
