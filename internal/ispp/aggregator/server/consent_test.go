package server_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/lodge/lodge/config"
	"github.com/lodge/lodge/internal/ispp/aggregator"
	"github.com/lodge/lodge/internal/ispp/aggregator/aggregatortest"
	"github.com/lodge/lodge/internal/ispp/aggregator/store"
	"github.com/lodge/lodge/internal/web/webtest"
)

// home is an address, and its postcode's latitude.
type home struct{ street, postcode, lat string }

var homes = []home{{"17 Quince Orchard", "S2 5QQ", "53.38"}, {"88 Juniper Wharf", "S2 3AN", "53.36"}}

// minder is a childminder who withholds her address, and then repeats it in her own words.
func minder(id string, h home) draft {
	return childcare(id, "Joan Webb", h.street, h.postcode).at(details+"ContactDetails/PostalAddress", h.street, h.postcode).
		described("Homely care at "+h.street+", "+h.postcode+".").term("DC.Subject", "minder").
		set(consent, "false", details+"ProvisionType", "CMR", details+"ChildcareType", "Childminder", phone, "07700 900123",
			"eGMS.Keyword", strings.ToLower(strings.ReplaceAll(h.postcode, " ", "")), details+"OtherInformation", "Park in "+h.street[3:],
			details+"ChildcareTimes/Times", "Weekdays, at "+h.street)
}

// publicReplies asks every public route about the childminder, trying each home as a guess.
func (s *site) publicReplies(id string) map[string]string {
	replies := map[string]string{}
	get := func(route, path string, parameters ...string) { replies[route] += s.Get(path, parameters...).Body }
	search := func(route, query string, parameters ...string) {
		get(route, aggregatortest.SearchPath, aggregatortest.Searching(query, parameters...)...)
	}
	path := "/dpp/resource/" + id + "/stream/"
	get("retrieval", path+"ECD")
	get("the index entry", path+"solr")
	replies["retrieval by another source"] = s.retrieveAs(s.leeds, path+"ECD").Body
	for _, prefix := range []string{"oai_dc", "ecd"} {
		get("harvest", "/dpp/oai", "verb", "ListRecords", "metadataPrefix", prefix)
		get("harvest", "/dpp/oai", "verb", "GetRecord", "metadataPrefix", prefix, "identifier", "oai:ispp:"+id)
	}
	for _, schema := range []string{"hit", "dc", "ispp"} {
		get("hits", "/sru", aggregatortest.Searching("webb", "recordSchema", schema)...)
	}
	search("facets", "*", aggregatortest.AllFacets...)
	get("the finder", "/records/"+id)
	get("terminology", "/terminology/vocabs/11/topterms")

	for i, guess := range homes {
		for word := range strings.FieldsSeq(guess.street + " " + guess.postcode[3:] + " " + strings.ReplaceAll(guess.postcode, " ", "")) {
			search("word search", word+" or "+word[:2]+"*")
			replies["the finder"] += strings.ReplaceAll(s.Get("/", "what", word).Body, word, "")
		}
		search("word search", `cql.serverChoice adj "`+guess.street+`"`)
		for _, radius := range []string{"0", "0.1", "0.75", "0.85", "2"} {
			search("radius", `geostr="`+guess.lat+`1,-1.45"`, "radius", radius)
			search("radius", `Location="`+guess.postcode+`"`, "radius", radius)
			search("radius", `Location="`+guess.postcode[:4]+`"`, "radius", radius)
		}
		for _, key := range []string{"geo_distance", "geo_distance,,0", "score", "title", "modified"} {
			search("order and distance", `Location="`+guess.postcode+`" or "`+guess.street+`"`, "sortKeys", key)
		}
		get("the finder", "/", "where", guess.postcode, "miles", "1")

		// Another source uploads its guess, as the same person and as someone else at that address.
		for _, d := range []draft{
			minder(fmt.Sprint("same", i), guess).set(consent, "true"),
			childcare(fmt.Sprint("nameless", i), "Childminder", guess.street, guess.postcode).set(phone, "07700 900123"),
		} {
			reply := must(s.TryUpload(s.leeds, d.done().XML()))(s.t)
			replies["duplicate replies"] += reply.Body
			s.decide(aggregator.Hold, reply.ID())
		}
	}
	replies["the log"] = s.log.String()
	varying := regexp.MustCompile(`time=\S+|127\.0\.0\.1:\d+|<(responseDate|datestamp)>[^<]*|apikey=\w+|\b[a-z2-7]{24}\b`)
	for route, text := range replies {
		replies[route] = varying.ReplaceAllString(text, "")
	}
	return replies
}

// Two aggregators differ only in where the childminder lives. If no reply tells them apart, none gives
// her address away, whether outright or by what it counts, orders or measures.
func TestNoPublicRouteDependsOnAWithheldAddress(t *testing.T) {
	t.Parallel()
	var worlds []map[string]string
	var ids []string
	for _, h := range homes {
		s := newSite(t)
		ids = append(ids, s.Upload(s.sheffield, acorns("neighbour").done(), aggregator.Created).ID())
		id := s.Upload(s.sheffield, minder("Webb, "+h.street, h).done(), aggregator.Created).ID()
		worlds = append(worlds, s.publicReplies(id))
	}
	if ids[0] == ids[1] {
		t.Error("anyone can work out an ID, and so test guesses at an identifier that holds the address")
	}
	for route, reply := range worlds[0] {
		same(t, route, reply, worlds[1][route])
	}
	// They must not be alike merely by being empty.
	for _, route := range []string{"retrieval", "retrieval by another source", "the index entry", "harvest", "hits", "facets", "radius", "order and distance", "the finder"} {
		contains(t, worlds[0][route], "Joan Webb")
	}
	contains(t, worlds[0]["retrieval"], "<PostcodeOutcode>S2</PostcodeOutcode>")
	contains(t, worlds[0]["hits"], `<double name="lat">53.37</double><double name="lng">-1.45</double>`, `<bool name="address.visible">false</bool>`)
	contains(t, worlds[0]["the finder"], "S2 area (address withheld)", "Weekdays, at [withheld]", "About 1 mile")
	contains(t, worlds[0]["duplicate replies"], "DUPLICATE: ")
	contains(t, worlds[0]["the log"], "outcome=CREATED")
}

func mentions(text string, h home) bool {
	return strings.Contains(text, h.street[3:]) || strings.Contains(text, h.postcode) || strings.Contains(text, ">"+h.lat+"<")
}

func TestWithdrawingConsentTakesEffectAtOnceOnEveryCopy(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	other, h := s.copy(), homes[0]
	reply := s.Upload(s.sheffield, minder("joan", h).set(consent, "1").done(), aggregator.Created)
	shown := func() []bool {
		return []bool{
			mentions(other.Get(aggregatortest.SearchPath, aggregatortest.Searching("webb")...).Body, h), other.Search("quince").Total > 0,
			other.Search(`Location="S2 5QQ"`, "radius", "0.1").Total > 0,
			mentions(other.Get(reply.Path()).Body, h), mentions(other.Harvest("ecd").Records[0].Metadata.XML, h), mentions(other.Get("/records/"+reply.ID()).Body, h),
		}
	}
	same(t, "with consent", shown(), []bool{true, true, true, true, true, true})
	s.Upload(s.sheffield, minder("joan", h).set(consent, "0").done(), aggregator.Updated)
	same(t, "without", shown(), make([]bool, 6))

	// A better gazetteer must not move her from the outcode's centre to her door.
	s.importGazetteer(s.file("more.csv", "postcode,lat,lon\nS2 5QQ,53.381,-1.441\n"))
	same(t, "latitude", other.Search("webb").Each("lat"), []string{"53.37"})
}

func TestOnlyItsOwnerAndAnApproverSeeAWithheldAddress(t *testing.T) {
	t.Parallel()
	provider := webtest.NewProvider(t)
	s := newSite(t, func(settings *config.Aggregator) { settings.OIDC = provider.Settings })
	h := homes[0]
	reply := s.Upload(s.sheffield, minder("joan", h).done(), aggregator.Created)
	duplicate := s.Upload(s.leeds, minder("again", h).done(), aggregator.Duplicate)
	agent := s.source("Agent", store.Profile{ActsFor: []string{s.sheffield.User}})
	seenBy := func(group, path string) bool {
		provider.Next("someone@example.org", group)
		client, _ := webtest.SignIn(t, s.URL+"/admin")
		page := client.Get(path)
		contains(t, page.Body, "Joan Webb")
		return mentions(page.Body, h)
	}
	dossier := "/admin/records/" + duplicate.ID()
	same(t, "seen by", map[string]bool{
		"owner": mentions(s.retrieveAs(s.sheffield, reply.Path()).Body, h), "agent": mentions(s.retrieveAs(agent, reply.Path()).Body, h),
		"approver": seenBy(webtest.Approvers, dossier), "viewer": seenBy(webtest.Viewers, dossier), "list": seenBy(webtest.Viewers, "/admin/duplicates"),
		"other source": mentions(s.retrieveAs(s.leeds, reply.Path()).Body+duplicate.Body, h), "log": mentions(s.log.String(), h),
		"wrong password": mentions(s.retrieveAs(aggregator.Credentials{User: s.sheffield.User, Password: s.Key}, reply.Path()).Body, h),
	}, map[string]bool{"owner": true, "agent": true, "approver": true, "viewer": false, "list": false, "other source": false, "log": false, "wrong password": false})
}
