package sandbox_test

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/lodge/lodge/internal/register/sandbox"
)

func TestDuplicateTrainees(t *testing.T) {
	t.Parallel()
	const duplicate, distinct = 409, 201
	otherEmail := object{"email": "other@example.org"}
	straddling := object{"trainee_start_date": "2026-07-31"}
	type test struct {
		first, second object
		status        int
	}
	each(t, map[string]test{
		"a repeat":                   {nil, nil, duplicate},
		"identifiers play no part":   {nil, object{"hesa_id": "2610000000002", "provider_trainee_id": "S2"}, duplicate},
		"last name in capitals":      {nil, object{"last_name": "OKAFOR"}, duplicate},
		"twins sharing an email":     {nil, object{"first_names": "Beth", "email": "ANNE@example.org"}, duplicate},
		"the same first given name":  {nil, with(otherEmail, object{"first_names": "annemarie Zoe"}), duplicate},
		"wildcards":                  {nil, object{"last_name": "O_a%"}, duplicate},
		"an escaped wildcard":        {nil, object{"last_name": `Okafo\_`}, distinct},
		"another name and email":     {nil, with(otherEmail, object{"first_names": "Anne Marie"}), distinct},
		"another last name":          {nil, object{"last_name": "Okafor-Li"}, distinct},
		"another birth date":         {nil, object{"date_of_birth": "2000-03-05"}, distinct},
		"another route":              {nil, object{"training_route": "03"}, distinct},
		"another cycle":              {nil, object{"itt_start_date": "2026-07-31"}, distinct},
		"a repeat with stray spaces": {object{"last_name": "Okafor "}, object{"last_name": "Okafor "}, distinct},
		"a repeat across 1 August":   {straddling, straddling, distinct},
	}, func(_ *testing.T, r *register, c test) {
		r.create(c.first)
		r.post("/trainees", postgraduate(c.second)).is(c.status)
	})
}

func TestConflictHoldsEveryMatchInFull(t *testing.T) {
	t.Parallel()
	r := start(t)
	first, id := r.create()
	second, _ := r.create(object{"last_name": "Other"})
	r.put(second, object{"last_name": "Okafor"}).is(200)
	must(t, r.SetState(id, sandbox.StateWithdrawn))

	reply := r.post("/trainees", postgraduate(object{"placements_attributes": []object{{"urn": knownURN}}}))
	reply.fails(409, "Conflict", "This trainee is already in Register")
	reply.has("", object{"data": []any{r.get(first).at(""), r.get(second).at("")}, "data.0.placements.length": 0})

	must(t, r.DeleteTrainee(id))
	r.put(second, object{"last_name": "Other"}).is(200)
	r.create()
}

// gatedBody reports its first read, which follows the request's arrival, then waits to be let through.
type gatedBody struct {
	io.Reader
	arrive  func()
	release <-chan struct{}
}

func (b gatedBody) Read(p []byte) (int, error) {
	b.arrive()
	<-b.release
	return b.Reader.Read(p)
}

func TestOverlappingCreatesBothSucceed(t *testing.T) {
	t.Parallel()
	r := start(t)
	r.client = &http.Client{Transport: r.Transport()}
	overlap := func(path string, data object) {
		t.Helper()
		arrived, release, status := make(chan struct{}), make(chan struct{}), make(chan int)
		body := gatedBody{strings.NewReader(encode(object{"data": data})), sync.OnceFunc(func() { close(arrived) }), release}
		go func() {
			reply, _ := r.try("POST", sandbox.BasePath+path, body)
			status <- reply.status
		}()
		<-arrived
		same(t, r.post(path, data).status, 201)
		close(release)
		same(t, <-status, 201)
		r.post(path, data).is(409).has("", object{"data.length": 2})
	}
	overlap("/trainees", postgraduate())
	overlap("/trainees/"+r.Trainees()[0].ID+"/degrees", foreignDegree())
}

func TestConcurrentUseLosesNothing(t *testing.T) {
	t.Parallel()
	const clients, perClient = 8, 25
	r := start(t, func(o *sandbox.Options) { o.TRNAfter = 0 })
	var wg sync.WaitGroup
	for client := range clients {
		wg.Go(func() {
			for n := range perClient {
				body := encode(object{"data": postgraduate(object{"last_name": fmt.Sprint("Name", client, "-", n)})})
				if reply, err := r.try("POST", sandbox.BasePath+"/trainees", strings.NewReader(body)); reply.status != 201 {
					t.Errorf("create: status %d, error %v", reply.status, err)
				}
				if reply, err := r.try("GET", sandbox.BasePath+"/trainees?per_page=2", nil); reply.status != 200 {
					t.Errorf("list: status %d, error %v", reply.status, err)
				}
			}
		})
	}
	wg.Wait()
	trns := map[string]bool{}
	for _, held := range r.Trainees() {
		trns[held.TRN] = true
	}
	same(t, len(trns), clients*perClient)
}
