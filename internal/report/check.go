package report

import (
	"fmt"
	"io"
	"strings"
)

// Check is the result of testing the settings and all that they name.
type Check struct {
	Tests []Test `json:"checks"`
	// Causes are the source's problems.
	Causes []Cause `json:"problems"`
}

// Test is one thing checked.
type Test struct {
	Name    string     `json:"name"`
	Result  TestResult `json:"result"`
	Message string     `json:"message"`
}

// TestResult says whether a test passed.
type TestResult string

// A test is skipped when one that it depends on has failed.
const (
	Passed  TestResult = "ok"
	Warned  TestResult = "warning"
	Failed  TestResult = "failed"
	Skipped TestResult = "skipped"
)

// Add records a test, which passed with the given detail if err is nil.
func (c *Check) Add(name, detail string, err error) {
	test := Test{name, Passed, detail}
	if err != nil {
		// The database driver gives a line for each address that it tried.
		test.Result, test.Message = Failed, strings.Join(strings.Fields(err.Error()), " ")
	}
	c.Tests = append(c.Tests, test)
}

// Warn records a test that found something worth a person's notice.
func (c *Check) Warn(name, message string) { c.Tests = append(c.Tests, Test{name, Warned, message}) }

// Skip records a test that could not be made.
func (c *Check) Skip(name, reason string) { c.Tests = append(c.Tests, Test{name, Skipped, reason}) }

// WriteText writes the check for a person.
func (c *Check) WriteText(w io.Writer, style Style) error {
	p := &page{Style: style}
	colours := map[TestResult]colour{Passed: green, Warned: yellow, Failed: red, Skipped: faint}
	for _, test := range c.Tests {
		p.line(0, p.paint(colours[test.Result], fmt.Sprintf("%-8s", test.Result)), p.paint(bold, fmt.Sprintf("%-12s", test.Name)), p.paint(plain, test.Message))
	}
	if len(c.Causes) > 0 {
		p.line(0)
	}
	p.problems(c.Causes)
	_, err := io.WriteString(w, p.String())
	return err
}
