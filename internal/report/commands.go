package report

import (
	"regexp"
	"strings"
)

var (
	// A command and the rest of its sentence.
	commandPattern = regexp.MustCompile("`lodge [^`]*`(?:[^.`]|`[^`]*`)*")
	clausePattern  = regexp.MustCompile(`^(?s:.*)(\. |; |, or )`)
)

// WithoutCommands drops each clause of a message that tells people to run a command. A page has buttons for that.
func WithoutCommands(text string) string {
	for {
		command := commandPattern.FindStringIndex(text)
		if command == nil {
			return text
		}
		start := 0
		if clause := clausePattern.FindStringSubmatchIndex(text[:command[0]]); clause != nil {
			start = clause[2]
		}
		text = strings.TrimLeft(text[:start]+text[command[1]:], ". ")
	}
}
