package rules

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
)

const listWithdrawalReasons = "withdrawal_reasons"

// Entry is one code of a list, with the label Register shows for it.
type Entry struct{ Code, Label string }

// CodeLists holds the lists that Register publishes at GET /reference-data. It
// never changes once made. A nil *CodeLists has no lists.
type CodeLists struct {
	body  []byte
	lists map[string]*codeList
	// reasons holds the withdrawal reasons open to each trigger.
	reasons map[string][]Entry
}

type codeList struct {
	body    []byte
	entries []Entry
	codes   map[string]bool
	hint    string
}

// wireList is the part of a published list that the rules read.
type wireList struct {
	Entries []struct {
		Code    string `json:"code"`
		Label   string `json:"display_name"`
		Trigger string `json:"trigger"`
	} `json:"entries"`
}

// ParseCodeLists reads the body of GET /reference-data. Keys that are not lists
// are skipped, since Register may add them within a version.
func ParseCodeLists(body []byte) (*CodeLists, error) {
	var parts map[string]json.RawMessage
	if err := json.Unmarshal(body, &parts); err != nil {
		return nil, fmt.Errorf("read code lists: %w", err)
	}
	c := &CodeLists{body: bytes.Clone(body), lists: map[string]*codeList{}, reasons: map[string][]Entry{}}
	for name, part := range parts {
		var wire wireList
		if json.Unmarshal(part, &wire) != nil || len(wire.Entries) == 0 {
			continue
		}
		list := &codeList{body: part, codes: make(map[string]bool, len(wire.Entries))}
		codes := make([]string, 0, len(wire.Entries))
		for _, e := range wire.Entries {
			if name == listWithdrawalReasons {
				c.reasons[e.Trigger] = append(c.reasons[e.Trigger], Entry{e.Code, e.Label})
			}
			if e.Code == "" || list.codes[e.Code] {
				continue
			}
			list.codes[e.Code] = true
			list.entries = append(list.entries, Entry{e.Code, e.Label})
			// Register lists this route, but refuses it and never suggests it.
			if name != "training_route" || e.Code != routeRetired {
				codes = append(codes, e.Code)
			}
		}
		list.hint = hintFor(codes)
		c.lists[name] = list
	}
	if len(c.lists) == 0 {
		return nil, errors.New("read code lists: none found; expected the body of Register's GET /reference-data")
	}
	return c, nil
}

// hintFor words the end of a code-list error. It sorts codes.
func hintFor(codes []string) string {
	const shown = 10
	slices.Sort(codes)
	if len(codes) < shown {
		return "Valid values are '" + strings.Join(codes, "', '") + "'."
	}
	return "Example values include '" + strings.Join(codes[:shown], "', '") + "'..."
}

func (c *CodeLists) list(name string) *codeList {
	if c == nil {
		return nil
	}
	return c.lists[name]
}

// Entries returns a copy of a list in Register's order, or nil if there is no such list.
func (c *CodeLists) Entries(list string) []Entry {
	if l := c.list(list); l != nil {
		return slices.Clone(l.entries)
	}
	return nil
}

// WithdrawalReasons returns a copy of the reasons open to a trigger.
func (c *CodeLists) WithdrawalReasons(trigger string) []Entry {
	if c == nil {
		return nil
	}
	return slices.Clone(c.reasons[trigger])
}

// Label returns what Register calls a code, or "".
func (c *CodeLists) Label(list, code string) string {
	if l := c.list(list); l != nil && l.codes[code] {
		return l.entries[slices.IndexFunc(l.entries, func(e Entry) bool { return e.Code == code })].Label
	}
	return ""
}

// Has reports whether the list holds exactly this code.
func (c *CodeLists) Has(list, code string) bool {
	l := c.list(list)
	return l != nil && l.codes[code]
}

// JSON returns the lists as Register publishes them: all of them for "", or the
// one named. The caller must not change the bytes.
func (c *CodeLists) JSON(list string) (body []byte, found bool) {
	if c != nil && list == "" {
		return c.body, true
	}
	if l := c.list(list); l != nil {
		return l.body, true
	}
	return nil, false
}

// refuses reports whether code is given and is known to be missing from the
// list. A list we do not hold refuses nothing.
func (c *CodeLists) refuses(list, code string) bool {
	if code == "" {
		return false
	}
	l := c.list(list)
	return l != nil && !l.codes[code] && !IsBlank(code)
}

// recognised returns code, or "" if it is blank or the list refuses it.
func (c *CodeLists) recognised(list, code string) string {
	if IsBlank(code) || c.refuses(list, code) {
		return ""
	}
	return code
}

// hint falls back to the built-in list, for the few codes that are refused
// whether or not lists are being checked.
func (c *CodeLists) hint(list string) string {
	if l := c.list(list); l != nil {
		return l.hint
	}
	return BuiltinCodeLists().lists[list].hint
}
