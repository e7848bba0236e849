package plan

import (
	"slices"
	"strings"

	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/internal/register/rules"
)

// An identity is what tells one person from another, folded to lower case.
type identity struct {
	providerID, hesaID, trn   string
	surname, birthDate, email string
	cycle                     int
}

func identityOf(values record.Values, trn string) identity {
	fold := func(field string) string { return strings.ToLower(rules.TidyName(values[field])) }
	cycle, _ := rules.StartCycle(values)
	return identity{
		providerID: fold("provider_trainee_id"), hesaID: fold("hesa_id"), trn: trn,
		surname: fold("last_name"), birthDate: values["date_of_birth"], email: fold("email"), cycle: cycle,
	}
}

func remoteIdentity(trainee *record.Remote) identity {
	return identityOf(trainee.Values, trainee.Facts[FactTRN])
}

// A trait is enough to suspect that two records are one person: an ID, or two personal details.
type trait struct{ name, first, second string }

func (id identity) ids() []trait {
	return known(trait{"provider ID", id.providerID, "-"}, trait{"HESA ID", id.hesaID, "-"}, trait{"TRN", id.trn, "-"})
}

func (id identity) traits() []trait {
	return append(id.ids(), known(
		trait{"surname and birth date", id.surname, id.birthDate},
		trait{"surname and email", id.surname, id.email},
		trait{"birth date and email", id.birthDate, id.email},
	)...)
}

func known(traits ...trait) []trait {
	return slices.DeleteFunc(traits, func(t trait) bool { return t.first == "" || t.second == "" })
}

// shares names the first trait that the two have in common, or is empty.
func (id identity) shares(other identity) string {
	return firstCommon(id.traits(), other.traits())
}

// adopts reports whether the two are surely one record.
func (id identity) adopts(other identity) bool {
	return id.cycle == other.cycle && id.birthDate == other.birthDate && firstCommon(id.ids(), other.ids()) != ""
}

func firstCommon(ours, theirs []trait) string {
	if i := slices.IndexFunc(ours, func(t trait) bool { return slices.Contains(theirs, t) }); i >= 0 {
		return ours[i].name
	}
	return ""
}

// A person is a trainee in Register, a new student, or a trainee and the student they are linked to.
type person struct {
	identity
	remoteID, sid string
}

// lookalikesPerTrait bounds the work when a filler value is shared by a whole cohort.
const lookalikesPerTrait = 50

// match decides, for each valid student who is not linked, whether to adopt a trainee, create
// one, or ask. It returns the trainees that remain nobody's.
func match(situation *record.Situation, owners map[string]string) (unlinked []*record.Remote) {
	var newcomers []*record.Subject
	var people []*person
	for _, s := range situation.Subjects {
		student := s.Record(rootOf(s.SID))
		if student == nil || student.Status == record.StatusError || s.Submitted.Live(student.Ref) != nil || s.Terms.ChildrenOnly {
			continue
		}
		if id := situation.Links[s.SID].RemoteID; id != "" && owners[id] == "" {
			s.Terms.Adopt, owners[id] = id, s.SID
			continue
		}
		newcomers = append(newcomers, s)
		people = append(people, &person{identity: identityOf(student.Values, student.Values[FactTRN]), sid: s.SID})
	}
	if len(newcomers) > 0 {
		var trainees []*person
		for _, trainee := range situation.Observed {
			trainees = append(trainees, &person{remoteIdentity(trainee), trainee.ID, owners[trainee.ID]})
		}
		matchNewcomers(newcomers, people, trainees, situation.Links)
	}
	for _, s := range newcomers {
		if s.Terms.Adopt != "" {
			owners[s.Terms.Adopt] = s.SID
		}
	}
	return slices.DeleteFunc(slices.Clone(situation.Observed), func(t *record.Remote) bool { return owners[t.ID] != "" })
}

// Resembling returns the trainees that could be one of these students.
func Resembling(students []*record.Record, trainees []*record.Remote) []*record.Remote {
	traits := map[trait]bool{}
	for _, student := range students {
		for _, t := range identityOf(student.Values, student.Values[FactTRN]).traits() {
			traits[t] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(trainees), func(trainee *record.Remote) bool {
		return !slices.ContainsFunc(remoteIdentity(trainee).traits(), func(t trait) bool { return traits[t] })
	})
}

func matchNewcomers(newcomers []*record.Subject, students, trainees []*person, links map[string]record.Link) {
	index := map[trait][]*person{}
	for _, p := range slices.Concat(trainees, students) {
		for _, t := range p.traits() {
			index[t] = append(index[t], p)
		}
	}

	// others[i] are those like student i that nobody has ruled out.
	others := make([][]*person, len(students))
	suitors := map[*person][]int{}
	for i, student := range students {
		link := links[student.sid]
		var adoptable []*person
		for _, other := range alike(student, index) {
			if slices.ContainsFunc(link.RuledOut, other.is) {
				if other.remoteID != "" {
					newcomers[i].Terms.Strangers = append(newcomers[i].Terms.Strangers, other.remoteID)
				}
				continue
			}
			others[i] = append(others[i], other)
			if other.sid == "" && student.adopts(other.identity) {
				adoptable = append(adoptable, other)
			}
		}
		for _, trainee := range adoptable {
			suitors[trainee] = append(suitors[trainee], i)
			if len(adoptable) > 1 || trainee.remoteID == link.Unlinked {
				suitors[trainee] = append(suitors[trainee], i) // counted twice, so never the only one
			}
		}
	}
	for trainee, only := range suitors {
		if len(only) == 1 {
			newcomers[only[0]].Terms.Adopt, trainee.sid = trainee.remoteID, students[only[0]].sid
		}
	}
	for i, s := range newcomers {
		if s.Terms.Adopt != "" {
			continue
		}
		for _, other := range others[i] {
			s.Terms.Lookalikes = append(s.Terms.Lookalikes,
				record.Lookalike{RemoteID: other.remoteID, SID: other.sid, Shares: students[i].shares(other.identity)})
		}
	}
}

func alike(student *person, index map[trait][]*person) []*person {
	var found []*person
	for _, t := range student.traits() {
		sharers := index[t]
		for _, other := range sharers[:min(len(sharers), lookalikesPerTrait)] {
			if other != student && !slices.Contains(found, other) {
				found = append(found, other)
			}
		}
	}
	return found
}

func (p *person) is(other record.Lookalike) bool {
	return other.RemoteID != "" && other.RemoteID == p.remoteID || other.SID != "" && other.SID == p.sid
}
