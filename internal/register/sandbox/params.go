package sandbox

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"mime"
	"slices"
	"strconv"

	"github.com/lodge/lodge/internal/register/rules"
)

// param is one scalar of a request.
type param struct {
	text         string
	null, number bool
}

func (p param) blank() bool { return rules.IsBlank(p.text) }

// params are the scalars of one object. Register tells a missing key from null.
type params map[string]param

func (p params) has(key string) bool {
	_, ok := p[key]
	return ok
}

// values leaves out the nulls.
func (p params) values() rules.Values {
	v := make(rules.Values, len(p))
	for key, value := range p {
		if !value.null {
			v[key] = value.text
		}
	}
	return v
}

// payload is the "data" object of a request, as decoded.
type payload map[string]any

// decodePayload returns nil when there is no data object, which includes any
// body not labelled as JSON. It fails only on malformed JSON.
func decodePayload(contentType string, body []byte) (payload, error) {
	if media, _, _ := mime.ParseMediaType(contentType); media != "application/json" || len(body) == 0 {
		return nil, nil
	}
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.UseNumber()
	var document any
	if err := decoder.Decode(&document); err != nil {
		return nil, err
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return nil, errors.New("unexpected token after the document")
	}
	outer, _ := document.(map[string]any)
	data, _ := outer["data"].(map[string]any)
	return data, nil
}

// scalars drops unknown keys, and known ones that hold an array or an object.
func (p payload) scalars(known func(key string) bool) params {
	kept := make(params, len(p))
	for key, value := range p {
		if scalar, ok := toParam(value); ok && known(key) {
			kept[key] = scalar
		}
	}
	return kept
}

func oneOf(keys ...string) func(string) bool {
	return func(key string) bool { return slices.Contains(keys, key) }
}

func (p payload) hasArray(key string) bool {
	_, ok := p[key].([]any)
	return ok
}

// objects returns the known scalars of each object in an array.
func (p payload) objects(key string, known func(string) bool) []rules.Values {
	items, _ := p[key].([]any)
	var all []rules.Values
	for _, item := range items {
		if object, ok := item.(map[string]any); ok {
			all = append(all, payload(object).scalars(known).values())
		}
	}
	return all
}

// texts returns an array of scalars, or nil if it holds anything else.
func (p payload) texts(key string) []string {
	items, _ := p[key].([]any)
	var all []string
	for _, item := range items {
		scalar, ok := toParam(item)
		if !ok {
			return nil
		}
		all = append(all, scalar.text)
	}
	return all
}

func toParam(value any) (p param, scalar bool) {
	switch value := value.(type) {
	case nil:
		return param{null: true}, true
	case string:
		return param{text: value}, true
	case json.Number:
		return param{text: value.String(), number: true}, true
	case bool:
		return param{text: strconv.FormatBool(value)}, true
	}
	return param{}, false
}
