package e2e

import (
	"encoding/json"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/lodge/lodge/internal/ispp"
	"github.com/lodge/lodge/internal/ispp/aggregator"
	"github.com/lodge/lodge/internal/ispp/aggregator/aggregatortest"
	"github.com/lodge/lodge/internal/ispp/sample"
	"github.com/lodge/lodge/internal/testenv"
)

// A helpdesk runs an aggregator in a folder that starts empty.
type helpdesk struct {
	*site
	devon aggregator.Credentials
	key   string
}

func newHelpdesk(t *testing.T) *helpdesk {
	t.Helper()
	o := &helpdesk{site: &site{t: t, dir: testenv.Dir(t), env: map[string]string{}}}
	o.devon = aggregator.Credentials{User: "Devon", Password: o.secret("source", "add", "Devon")}
	o.key = o.secret("key", "add", "parents")
	return o
}

// ispp runs a command to the given exit status, and checks that it says something.
func (o *helpdesk) ispp(status int, says string, args ...string) string {
	o.t.Helper()
	p := o.start(append([]string{"ispp"}, args...)...).wait(status)
	if !strings.Contains(p.stdout.String()+p.stderr.String(), says) {
		o.t.Errorf("lodge ispp %v should say %q:\n%s%s", args, says, &p.stdout, &p.stderr)
	}
	return p.stdout.String()
}

func (o *helpdesk) secret(args ...string) string {
	o.t.Helper()
	return strings.TrimSuffix(o.ispp(0, "", args...), "\n")
}

func (o *helpdesk) serveAggregator(flags ...string) (*process, aggregatortest.Client) {
	o.t.Helper()
	p := o.start(append([]string{"ispp", "serve", "--listen", "127.0.0.1:0"}, flags...)...)
	testenv.Eventually(o.t, "the aggregator to start", func() bool { return strings.Contains(p.stdout.String(), "Administration: ") })
	return p, aggregatortest.Client{T: o.t, URL: strings.Fields(p.stdout.String())[1], Key: o.key}
}

func TestOperatingAnAggregator(t *testing.T) {
	t.Parallel()
	o := newHelpdesk(t)
	o.ispp(2, "aggregator.url is not set to an https address", "serve", "--listen", "0.0.0.0:0")
	o.ispp(2, "unknown command", "source", "ad", "Torbay")
	o.ispp(2, "already exists", "source", "add", "devon")
	o.ispp(2, "cannot be a source's code", "source", "add", "Torbay Council")
	o.ispp(2, "no source called Cornwall", "source", "set", "Devon", "--acts-for", "Cornwall")
	torbay := aggregator.Credentials{User: "Torbay", Password: o.secret("source", "add", "Torbay", "--title", "Torbay Council", "--acts-for", "Devon")}
	o.ispp(0, "Torbay Council; acts for Devon", "source", "list")

	server, c := o.serveAggregator()
	if !strings.Contains(server.stderr.String(), "The gazetteer is empty") {
		t.Errorf("it says: %s", &server.stderr)
	}
	nursery, err := sample.New(1, []sample.Place{{Postcode: "EX1 1AA"}}).ECD(0).Edit().Set("DC.Subject/@Id", "nursery").Build()
	o.must(err)
	first, second := c.Upload(o.devon, nursery, aggregator.Created), c.Upload(torbay, nursery, aggregator.Duplicate)
	finds := func(want string) {
		t.Helper()
		if got := strings.Join(c.Search(`Subject=care and geostr="50.72,-3.53"`).Each("authority"), ", "); got != want {
			t.Errorf("the hits are from %q, want %q", got, want)
		}
	}
	finds("")
	o.write("postcodes.csv", "outcode,lat,lon\nEX1,50.72,-3.51\n")
	o.write("subjects.csv", "id,name,broader\ncare,Childcare,\nnursery,Nurseries,care\n")
	o.ispp(2, "absent.csv", "gazetteer", "import", "postcodes.csv", "absent.csv")
	o.ispp(0, "new position: 2", "gazetteer", "import", "postcodes.csv")
	o.ispp(0, "list 11: 2", "vocab", "import", "subjects.csv")
	finds("Devon")

	var listed struct {
		Duplicates []struct{ Record, Primary struct{ ID string } }
	}
	o.must(json.Unmarshal([]byte(o.ispp(3, "", "duplicates", "--json")), &listed))
	if len(listed.Duplicates) != 1 || listed.Duplicates[0].Record.ID != second.ID() || listed.Duplicates[0].Primary.ID != first.ID() {
		t.Errorf("the duplicates are %+v", listed)
	}
	o.ispp(0, "is now the primary", "duplicates", "promote", second.ID())
	o.ispp(0, "No duplicates await", "duplicates")
	finds("Torbay Council")
	o.ispp(0, "held until it is restored", "remove", second.ID(), "--hold")
	o.ispp(0, "Nothing to do", "remove", second.ID())
	o.ispp(2, "there is no record", "remove", "nothing")
	finds("")
	o.ispp(0, "is published", "restore", second.ID())
	o.ispp(0, "kept apart", "duplicates", "distinct", first.ID())
	finds("Devon, Torbay Council")

	o.ispp(0, "has been revoked", "key", "revoke", "parents")
	o.ispp(0, "already revoked", "key", "revoke", "parents")
	finds("")
	c.Key = o.secret("key", "rotate", "parents")
	finds("Devon, Torbay Council")
	server.signal(syscall.SIGINT)
	server.wait(0)
	o.start("stack", "stop").wait(0)
}

func TestEveryAcknowledgedUploadSurvivesKill9(t *testing.T) {
	t.Parallel()
	o := newHelpdesk(t)
	generator := sample.New(1, nil)
	var next atomic.Int64
	var mutex sync.Mutex
	acknowledged := map[*ispp.Document]aggregatortest.Reply{}
	count := func() int {
		mutex.Lock()
		defer mutex.Unlock()
		return len(acknowledged)
	}

	for _, databaseToo := range []bool{false, true} {
		server, c := o.serveAggregator()
		var uploaders sync.WaitGroup
		for range 8 {
			uploaders.Go(func() {
				for {
					document := generator.Document(int(next.Add(1)))
					reply, err := c.TryUpload(o.devon, document.XML())
					if err != nil {
						return
					}
					mutex.Lock()
					if reply.Status == 200 {
						acknowledged[document] = reply
					}
					mutex.Unlock()
				}
			})
		}
		enough := count() + 250
		testenv.Eventually(t, "uploads to be under way", func() bool { return count() >= enough })
		if databaseToo {
			var stack stackState
			o.must(json.Unmarshal([]byte(o.read(".lodge/stack/state.json")), &stack))
			o.must(syscall.Kill(stack.PostgresPID, syscall.SIGKILL))
		}
		server.signal(syscall.SIGKILL)
		uploaders.Wait()
		<-server.exited
	}

	_, c := o.serveAggregator()
	for document, reply := range acknowledged {
		own, err := aggregatortest.Send("GET", c.URL+reply.Path(), o.devon, "", nil)
		o.must(err)
		if !strings.Contains(own.Body, string(document.XML())) {
			t.Fatalf("%s was acknowledged, but retrieval gives %d %.300s", document.Identifier(), own.Status, own.Body)
		}
		if found := c.Search("InternalId="+reply.ID()).Total == 1; found != (reply.Outcome == "OK") {
			t.Fatalf("%s got %s, but found is %t", document.Identifier(), reply.Outcome, found)
		}
	}
}
