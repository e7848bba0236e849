package workflows

import (
	"bytes"
	"encoding/json"
	"regexp"
	"slices"

	"go.temporal.io/api/common/v1"
	"go.temporal.io/sdk/interceptor"
	"go.temporal.io/sdk/workflow"

	"github.com/lodge/lodge/internal/engine"
	"github.com/lodge/lodge/internal/record"
)

// Payload is the optional payload of an approve or reject signal.
type Payload struct {
	record.Selection
	// Answer is set instead by `lodge approve` and `lodge reject`, which first record in the
	// ledger who decided what.
	Answer string `json:"answer,omitempty"`
}

// decode is strict, because a payload read as empty would approve every delete.
func decode(data []byte) engine.Signal {
	if len(data) == 0 || string(bytes.TrimSpace(data)) == "null" {
		return engine.Signal{}
	}
	payload, ok := parse(data)
	if !ok {
		return engine.Signal{Malformed: true}
	}
	return engine.Signal{ID: payload.Answer, Recorded: payload.Answer != "", Selection: payload.Selection}
}

// SelectionOf reads the payload of a signal that a person has written, as a run would.
func SelectionOf(data []byte) (selection record.Selection, ok bool) {
	signal := decode(data)
	return signal.Selection, !signal.Malformed && !signal.Recorded
}

// parse goes key by key, since json.Unmarshal forgives a repeated key, another case and a null.
func parse(data []byte) (payload Payload, ok bool) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	if open, err := decoder.Token(); err != nil || open != json.Delim('{') || !json.Valid(data) {
		return payload, false
	}
	var keys []json.Token
	for decoder.More() {
		key, err := decoder.Token()
		if err != nil || slices.Contains(keys, key) || !payload.read(key, decoder) {
			return payload, false
		}
		keys = append(keys, key)
	}
	return payload, payload.Answer == "" || len(keys) == 1
}

var opaqueID = regexp.MustCompile(`^[a-z0-9]{1,32}$`)

// read takes one key's value. A list must name something: an empty one is not the same as none.
func (p *Payload) read(key json.Token, value *json.Decoder) bool {
	switch key {
	case "changes":
		notID := func(id string) bool { return !opaqueID.MatchString(id) }
		return value.Decode(&p.Changes) == nil && len(p.Changes) > 0 && !slices.ContainsFunc(p.Changes, notID)
	case "kinds":
		return value.Decode(&p.Kinds) == nil && len(p.Kinds) > 0 && p.Validate() == nil
	case "force":
		force, err := value.Token()
		p.Force = force == true
		return err == nil && (force == true || force == false)
	case "answer":
		return value.Decode(&p.Answer) == nil && opaqueID.MatchString(p.Answer)
	}
	return false
}

// Interceptor must be given to any worker that has Run. The SDK shows a workflow only a signal's
// first payload, which can cover more than was meant, so this makes a signal with several malformed.
type Interceptor struct {
	interceptor.WorkerInterceptorBase
}

// InterceptWorkflow implements interceptor.WorkerInterceptor.
func (*Interceptor) InterceptWorkflow(_ workflow.Context, next interceptor.WorkflowInboundInterceptor) interceptor.WorkflowInboundInterceptor {
	return &onePayload{interceptor.WorkflowInboundInterceptorBase{Next: next}}
}

type onePayload struct {
	interceptor.WorkflowInboundInterceptorBase
}

func (o *onePayload) HandleSignal(ctx workflow.Context, in *interceptor.HandleSignalInput) error {
	if len(in.Arg.GetPayloads()) > 1 {
		in.Arg = &common.Payloads{Payloads: []*common.Payload{{Data: []byte("several payloads")}}}
	}
	return o.Next.HandleSignal(ctx, in)
}
