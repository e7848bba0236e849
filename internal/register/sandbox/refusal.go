package sandbox

import (
	"slices"
	"strings"

	"github.com/lodge/lodge/internal/register/rules"
)

const (
	nestedDegrees    = "degrees_attributes"
	nestedPlacements = "placements_attributes"
)

// errorTree is errors as an object. Each node has either texts or branches.
type errorTree struct {
	name     string
	texts    []string
	branches []*errorTree
}

func (t *errorTree) add(text string, path ...string) *errorTree {
	node := t
	for _, name := range path {
		i := slices.IndexFunc(node.branches, func(b *errorTree) bool { return b.name == name })
		if i < 0 {
			i = len(node.branches)
			node.branches = append(node.branches, &errorTree{name: name})
		}
		node = node.branches[i]
	}
	node.texts = append(node.texts, text)
	return t
}

func (t *errorTree) write(w *jsonWriter) {
	if t.texts != nil {
		writeTexts(w, t.texts)
		return
	}
	w.object(func() {
		for _, branch := range t.branches {
			branch.write(w.key(branch.name))
		}
	})
}

func notSaved(count int, writeErrors func(*jsonWriter)) reply {
	return validationFailed(count, "this trainee from being saved", writeErrors)
}

// refusedLate is a failure of Register's second stage of validation, which
// always answers with an object.
func refusedLate(text string, path ...string) reply {
	return notSaved(1, new(errorTree).add(text, path...).write)
}

// refuseTrainee lists the messages or, for Enhanced-Errors, files each under its first word.
func (c *call) refuseTrainee(messages ...string) reply {
	if !c.enhancedErrors {
		return notSaved(len(messages), func(w *jsonWriter) { writeTexts(w, messages) })
	}
	var tree errorTree
	for _, message := range messages {
		word, text, _ := strings.Cut(rules.TidyName(message), " ")
		switch {
		case word == nestedPlacements:
			word, text, _ = strings.Cut(text, " ")
			tree.add(text, nestedPlacements, word)
		case slices.Contains(rules.DegreeFields, word):
			tree.add(text, nestedDegrees, word)
		default:
			tree.add(text, word)
		}
	}
	// Register's rewriter crashes when the degrees need to be a list and an object at once.
	if slices.ContainsFunc(tree.branches, func(b *errorTree) bool { return b.texts != nil && b.branches != nil }) {
		return crashed()
	}
	return notSaved(len(messages), tree.write)
}
