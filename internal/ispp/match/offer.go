package match

import (
	"cmp"
	"strings"

	"github.com/lodge/lodge/internal/ispp"
	"github.com/lodge/lodge/internal/ispp/words"
)

// activities is a set of the sorts of provision that can share a building.
type activities uint8

const (
	earlyYears activities = 1 << iota
	childminding
	breakfastClub
	afterSchoolClub
	holidayClub
	youthClub
	toddlerGroup

	clubs = breakfastClub | afterSchoolClub | holidayClub | youthClub | toddlerGroup
)

// phrases are one word or two, and may have "and" between them.
var phrases = func() map[string]activities {
	all := map[string]activities{}
	for activity, list := range map[activities]string{
		earlyYears:   "nursery,nurseries,preschool,pre school,playgroup,play group,playschool,creche,kindergarten,daycare,day care",
		childminding: "childminder,childminders,childminding,child minder,nanny,home childcarer",

		breakfastClub:   "breakfast,before school",
		afterSchoolClub: "after school,afterschool",
		holidayClub:     "holiday,holidays,playscheme,play scheme,summer camp",
		youthClub:       "youth club,youth clubs,youth centre,youth center,youth group,youth project,youth zone,youth hub,youth cafe,youth service,youth work,youth provision,teen,teens,scouts,guides",
		toddlerGroup:    "toddler group,parent toddler,mother toddler,baby toddler,stay play",

		breakfastClub | afterSchoolClub | holidayClub: "out of,wraparound,wrap around",
	} {
		for phrase := range strings.SplitSeq(list, ",") {
			all[phrase] = activity
		}
	}
	return all
}()

func readActivities(text string) activities {
	var found activities
	previous := ""
	for _, word := range words.Split(text) {
		found |= phrases[word] | phrases[previous+" "+word]
		if word != "and" {
			previous = word
		}
	}
	return found
}

// offer is what a record says it provides, and to whom.
type offer struct {
	titled, typed activities // by its title, and by its ChildcareType
	listed        activities // by its subjects
	homeBased     bool
	ages          ageRange
}

type ageRange struct{ from, to int } // zero when not given

func readOffer(s ispp.Summary) offer {
	o := offer{titled: readActivities(s.Title), typed: readActivities(s.ChildcareType)}
	if o.titled&clubs != 0 && o.titled&earlyYears != 0 && !strings.ContainsAny(s.Title, "&/") && !strings.Contains(strings.ToLower(s.Title), " and ") {
		o.titled &^= earlyYears // "Acorns Nursery Holiday Club" is the club
	}
	for _, subject := range s.Subjects {
		o.listed |= readActivities(subject.Name)
	}
	o.homeBased = s.ProvisionType == "CMR" || s.ProvisionType == "HCR" || (o.titled|o.typed)&childminding != 0
	return o
}

func readAges(s ispp.Summary) ageRange {
	if s.AgeMin == nil || s.AgeMax == nil || *s.AgeMax == 0 {
		return ageRange{}
	}
	return ageRange{*s.AgeMin, *s.AgeMax}
}

// conflicts compares like with like, since some senders give every record the same type.
func (o offer) conflicts(other offer) bool {
	disjoint := func(a, b activities) bool { return a != 0 && b != 0 && a&b == 0 }
	return disjoint(o.titled, other.titled) || disjoint(o.typed, other.typed) || disjoint(o.listed, other.listed) ||
		o.ages.below(other.ages) || other.ages.below(o.ages)
}

// below is true of 0 to 5 and 5 to 11, which meet but serve different children.
func (a ageRange) below(b ageRange) bool { return a.to != 0 && a.from < b.from && a.to <= b.from }

func (o offer) isClub() bool { return cmp.Or(o.titled, o.typed)&clubs != 0 }
