package draft

import (
	_ "embed"
	"strings"

	"github.com/lodge/lodge/internal/source"
)

var (
	//go:embed headings.txt
	headingsText string
	//go:embed abbreviations.txt
	abbreviationsText string

	headings      = parseWords(headingsText)
	abbreviations = parseWords(abbreviationsText)
)

// A sense is what a word stands for. Its rank is the group that lists it, the surest first.
type sense struct {
	meaning string
	rank    int
}

// parseWords returns the senses of folded words, by section.
func parseWords(text string) map[string]map[string]sense {
	sections := map[string]map[string]sense{}
	var section map[string]sense
	for line := range strings.Lines(text) {
		switch line = strings.TrimSpace(line); {
		case line == "" || line[0] == '#':
		case line[0] == '[':
			section = map[string]sense{}
			sections[strings.Trim(line, "[]")] = section
		default:
			meaning, groups, _ := strings.Cut(line, ":")
			for rank, group := range strings.Split(groups, "|") {
				for word := range strings.SplitSeq(group, ",") {
					if word = source.Fold(word); word != "" {
						section[word] = sense{meaning, rank}
					}
				}
			}
		}
	}
	return sections
}
