package workflows

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lodge/lodge/internal/engine"
	"github.com/lodge/lodge/internal/record"
)

func TestDecodeAccepts(t *testing.T) {
	deletes := []record.Kind{record.KindDelete}
	for data, want := range map[string]engine.Signal{
		``:                                  {},
		`null`:                              {},
		` { } `:                             {},
		`{"force": false}`:                  {},
		`{"force": true}`:                   {Selection: record.Selection{Force: true}},
		`{"changes": ["ab12", "cd34"]}`:     {Selection: record.Selection{Changes: []string{"ab12", "cd34"}}},
		`{"kinds":["delete"],"force":true}`: {Selection: record.Selection{Kinds: deletes, Force: true}},
		`{"answer": "ab12"}`:                {ID: "ab12", Recorded: true},
	} {
		if diff := cmp.Diff(want, decode([]byte(data))); diff != "" {
			t.Errorf("%s (-want +got):\n%s", data, diff)
		}
	}
}

func TestDecodeRefuses(t *testing.T) {
	for name, data := range map[string]string{
		"only space":             ` `,
		"not JSON":               `yes`,
		"a string":               `"ab12"`,
		"an empty string":        `""`,
		"a list":                 `["ab12"]`,
		"an empty list":          `[]`,
		"false":                  `false`,
		"cut short":              `{"changes": ["ab12"]`,
		"a second value":         `{} {"changes": ["ab12"]}`,
		"a misspelt key":         `{"change": ["ab12"]}`,
		"a key in capitals":      `{"Changes": ["ab12"]}`,
		"a repeated key":         `{"force": false, "force": true}`,
		"no changes":             `{"changes": []}`,
		"null changes":           `{"changes": null}`,
		"a null change":          `{"changes": [null]}`,
		"a change not in a list": `{"changes": "ab12"}`,
		"a name for a change":    `{"changes": ["Ada Lovelace"]}`,
		"no kinds":               `{"kinds": []}`,
		"an unknown kind":        `{"kinds": ["everything"]}`,
		"force as text":          `{"force": "false"}`,
		"force as a list":        `{"force": [true]}`,
		"null force":             `{"force": null}`,
		"an empty answer":        `{"answer": ""}`,
		"an answer with more":    `{"answer": "ab12", "force": true}`,
	} {
		// Nothing of the payload may survive, since the signal goes into history as an activity's input.
		if diff := cmp.Diff(engine.Signal{Malformed: true}, decode([]byte(data))); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}
