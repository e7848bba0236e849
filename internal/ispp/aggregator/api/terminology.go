package api

import (
	"net/http"
	"strconv"

	"github.com/lodge/lodge/internal/ispp/aggregator"
	"github.com/lodge/lodge/internal/ispp/aggregator/index"
	"github.com/lodge/lodge/internal/ispp/aggregator/vocabulary"
)

// The terminology calls need no key, as the original templates send none.

func (s *server) topTerms(w http.ResponseWriter, r *http.Request) {
	n, _ := strconv.Atoi(r.PathValue("list")) // there is no list 0
	v, err := s.aggregator.View(r.Context())
	switch list := vocabulary.List(n); {
	case err != nil:
		s.fail(w, r, err)
	case list < 1 || list > vocabulary.LastList:
		sendProblem(w, http.StatusNotFound, "vocabs", "There is no such vocabulary. Subjects are number 11.")
	default:
		sendTerms(w, v, "topTerms", v.Vocabulary().Top(list))
	}
}

func (s *server) termChildren(w http.ResponseWriter, r *http.Request) {
	id, _ := strconv.Atoi(r.PathValue("id")) // there is no term 0
	v, err := s.aggregator.View(r.Context())
	if err != nil {
		s.fail(w, r, err)
	} else if term := v.Vocabulary().ByInternalID(id); term == nil {
		sendProblem(w, http.StatusNotFound, "term", "No term has that internalId.")
	} else {
		sendTerms(w, v, "termChildren", v.Vocabulary().Children(term))
	}
}

// countedLists are those whose terms are indexed. The others' terms have no count.
var countedLists = map[vocabulary.List]index.Key{
	vocabulary.Subjects: index.Subject, vocabulary.Channels: index.AccessChannel,
	vocabulary.Languages: index.Language, vocabulary.ReferralCriteria: index.ReferralCriteria,
}

func sendTerms(w http.ResponseWriter, v *aggregator.View, root string, terms []*vocabulary.Term) {
	x := newXML()
	x.open(root)
	for _, term := range terms {
		x.open("term")
		x.number("internalId", term.InternalID)
		x.leaf("identifier", term.ID)
		x.leaf("name", term.Name)
		if key, counted := countedLists[term.List]; counted {
			x.number("occurence", v.Count(key, term.ID)) // as the original spelt it
		}
		x.close()
	}
	x.send(w, http.StatusOK)
}
