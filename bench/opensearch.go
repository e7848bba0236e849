package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/lodge/lodge/internal/embedded/loopback"
	"github.com/lodge/lodge/internal/ispp"
	"github.com/lodge/lodge/internal/ispp/aggregator"
	"github.com/lodge/lodge/internal/ispp/aggregator/aggregatortest"
	"github.com/lodge/lodge/internal/ispp/aggregator/vocabulary"
	"github.com/lodge/lodge/internal/ispp/sample"
)

// The translog is flushed before each reply, as by default. The record itself is stored, but not indexed or returned.
const indexSettings = `{
	"settings": {"number_of_shards": 1, "number_of_replicas": 0, "requests.cache.enable": false, "translog.durability": "request"},
	"mappings": {"dynamic": false, "_source": {"excludes": ["xml"]}, "properties": {
		"xml": {"type": "keyword", "index": false, "doc_values": false, "store": true},
		"title": {"type": "text", "analyzer": "english"}, "text": {"type": "text", "analyzer": "english"},
		"sort_title": {"type": "keyword", "index": false}, "source": {"type": "keyword"}, "town": {"type": "keyword"},
		"subjects": {"type": "keyword", "eager_global_ordinals": true}, "flags": {"type": "keyword"}, "vacancies": {"type": "keyword"},
		"channels": {"type": "keyword"}, "languages": {"type": "keyword"}, "referrals": {"type": "keyword"},
		"age_min": {"type": "byte"}, "age_max": {"type": "byte"}, "modified": {"type": "date"}, "position": {"type": "geo_point"}}}}`

// openSearch is given each record already validated, geocoded and put under its subjects'
// ancestors. It checks for no duplicates, and need not make one searchable before replying.
func (b *bench) openSearch(d *directory, generator *sample.Generator, n int, warmUp, searches []search) (s served) {
	subjects := vocabulary.New(get(vocabulary.Read(b.ctx, b.subjects())))
	var documents bodies
	for i := range n {
		documents.add(get(json.Marshal(d.indexed(generator.Document(i), subjects))))
	}
	base := b.startOpenSearch()
	send := func(method, path string, body []byte) (aggregatortest.Response, error) {
		return aggregatortest.Send(method, base+"/records"+path, aggregator.Credentials{}, "application/json", bytes.NewReader(body))
	}
	administer := func(method, path, body string) {
		reply := get(send(method, path, []byte(body)))
		check(reply.Status == http.StatusOK, "OpenSearch answered %s", reply.Body)
	}
	administer(http.MethodPut, "", indexSettings)
	s.uploads = b.drive(n, uploaders, regexp.MustCompile(`"result":"created"`), func(i int) (aggregatortest.Response, error) {
		return send(http.MethodPut, fmt.Sprint("/_doc/", i), documents.at(i))
	})
	administer(http.MethodPost, "/_forcemerge?max_num_segments=1", "")
	administer(http.MethodPost, "/_refresh", "")

	facets := object{}
	for _, field := range []string{"subjects", "flags", "vacancies", "channels", "languages", "referrals"} {
		facets[field] = object{"terms": object{"field": field, "size": 100}}
	}
	s.searches, s.alone = b.timeSearches(warmUp, searches, `"total":\{"value":(\d+)`, func(s search) (aggregatortest.Response, error) {
		body, err := json.Marshal(object{"query": s.query, "sort": s.sort, "size": 10, "track_total_hits": true, "aggs": facets})
		if err != nil {
			return aggregatortest.Response{}, err
		}
		return send(http.MethodPost, "/_search", body)
	})
	return s
}

func (d *directory) indexed(document *ispp.Document, subjects *vocabulary.Vocabulary) object {
	s := document.Public().Summary()
	ids := func(terms []ispp.Term) (ids []string) {
		for _, term := range terms {
			ids = append(ids, term.ID)
		}
		return ids
	}
	var lineage []string
	for _, id := range ids(s.Subjects) {
		lineage = append(lineage, subjects.Lineage(id)...)
	}
	indexed := object{
		"xml": string(document.XML()), "title": s.Title, "sort_title": strings.ToLower(s.Title), "source": "Bench", "town": s.Address.Lines,
		"text":     slices.Concat([]string{s.ProviderName, s.Description, s.OtherInformation, s.Eligibility}, s.Keywords, s.Text),
		"subjects": lineage, "flags": s.Flags, "vacancies": s.Vacancies, "age_min": s.AgeMin, "age_max": s.AgeMax, "modified": s.Modified,
		"channels": ids(s.AccessChannels), "languages": ids(s.Languages), "referrals": ids(s.ReferralCriteria),
	}
	if point, ok := d.points[cmp.Or(s.Address.Postcode, s.Address.Outcode)]; ok {
		indexed["position"] = object{"lat": point.Lat, "lon": point.Lon}
	}
	return indexed
}

// startOpenSearch starts one node on loopback, and returns its URL.
func (b *bench) startOpenSearch() string {
	f := &folder{bench: b, dir: b.tempDir()}
	port := get(loopback.FreePort())
	f.write("opensearch.yml", fmt.Sprintf(`{discovery.type: single-node, network.host: %s, http.port: %d, transport.port: %d,
cluster.routing.allocation.disk.threshold_enabled: false}`, loopback.Host, port, get(loopback.FreePort(port))))
	program := get(filepath.EvalSymlinks(get(exec.LookPath("opensearch"))))
	home := filepath.Dir(filepath.Dir(program))
	must(os.MkdirAll(filepath.Join(home, "plugins"), 0o755)) //nolint:gosec // It must be there for its own account to read, and conda-forge's build lacks it.
	f.write("log4j2.properties", "status = error\nrootLogger.level = off\n")
	options := regexp.MustCompile(`(?m)^.*(-Xm[sx]|logs/|HeapDump).*$`).ReplaceAllString(string(get(os.ReadFile(filepath.Join(home, "config", "jvm.options")))), "")
	f.write("jvm.options", strings.ReplaceAll(options, "agent/", home+"/agent/")+"\n-Xms4g\n-Xmx4g\n")
	f.env = []string{"OPENSEARCH_PATH_CONF=" + f.dir, "OPENSEARCH_TMPDIR=" + f.dir, "OPENSEARCH_JAVA_HOME=" + filepath.Dir(filepath.Dir(get(filepath.EvalSymlinks(get(exec.LookPath("java"))))))}

	cmd := f.command(program, "-Epath.data="+filepath.Join(f.dir, "data"), "-Epath.logs="+filepath.Join(f.dir, "logs"))
	cmd.Stderr = os.Stderr
	if os.Geteuid() == 0 { // which it refuses
		const nobody = 65534
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
		for _, name := range []string{"", "opensearch.yml", "log4j2.properties", "jvm.options"} {
			must(os.Chown(filepath.Join(f.dir, name), nobody, nobody))
		}
	}
	must(cmd.Start())
	exited := make(chan struct{})
	go func() {
		_ = cmd.Wait() // it says why on standard error
		close(exited)
	}()
	b.later(func() {
		_ = cmd.Process.Kill()
		<-exited
	})
	for base := "http://" + loopback.Address(port); ; {
		if reply, err := aggregatortest.Send(http.MethodGet, base+"/_cluster/health?wait_for_status=green", aggregator.Credentials{}, "application/json", nil); err == nil {
			check(reply.Status == http.StatusOK, "OpenSearch answered %s", reply.Body)
			return base
		}
		select {
		case <-exited:
			check(false, "OpenSearch did not start")
		case <-time.After(200 * time.Millisecond):
			must(b.ctx.Err())
		}
	}
}
