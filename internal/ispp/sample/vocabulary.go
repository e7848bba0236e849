package sample

import (
	"strings"

	"github.com/lodge/lodge/internal/ispp"
)

// Words occur in the titles and descriptions of generated records, some often and some seldom.
var Words = strings.Fields(`nursery childminder preschool breakfast holiday swimming lessons football dance drama music
	youth library counselling parenting toddlers gymnastics tennis garden outdoor meals homework forest stories`)

// activity is a sort of setting or service. Its subjects are from the list ISPP-001a-M.
type activity struct {
	name, blurb      string
	youngest, oldest int
	subjects         []ispp.Term
}

func subjects(idsAndNames ...string) []ispp.Term {
	var terms []ispp.Term
	for i := 0; i < len(idsAndNames); i += 2 {
		terms = append(terms, term(idsAndNames[i], idsAndNames[i+1]))
	}
	return terms
}

func term(id, name string) ispp.Term { return ispp.Term{ID: id, Name: name} }

var (
	childminder = activity{"Childminder", "A registered childminder offering care at home", 0, 8, subjects("4144", "Child minders")}

	settings = []activity{
		childminder,
		{"Day Nursery", "A day nursery for babies and toddlers", 0, 4, subjects("4149", "Nurseries", "001-7j1", "Day nurseries")},
		{"Nursery", "A community nursery with funded places", 1, 4, subjects("001-7j3", "Community nurseries")},
		{"Pre-school", "A sessional preschool run by parents", 2, 4, subjects("001-7t", "Pre-school")},
		{"After School Club", "Play and a light tea after school", 4, 11, subjects("001-7q1", "After school clubs")},
		{"Breakfast Club", "Breakfast and a walk to school", 4, 11, subjects("001-7q2", "Breakfast clubs")},
		{"Holiday Club", "Trips and games in every school holiday", 5, 13, subjects("001-7q3", "Holiday clubs")},
		{"Creche", "A drop-in creche for short stays", 0, 5, subjects("4148", "Creches")},
	}

	services = []activity{
		{"Swimming Lessons", "Swimming lessons for beginners and improvers", 3, 14, subjects("1433", "Swimming", "001-01p51", "Swimming lessons")},
		{"Junior Football", "Football coaching and weekend matches", 5, 16, subjects("1091", "Football")},
		{"Dance School", "Ballet, tap and street dance classes", 3, 16, subjects("001-01e1", "Dance classes")},
		{"Youth Theatre", "Drama workshops and two shows a year", 8, 18, subjects("001-01e3", "Drama groups")},
		{"Music Club", "Singing and music lessons in small groups", 4, 16, subjects("001-01m2", "Music clubs")},
		{"Youth Club", "An evening youth club with sport and cooking", 11, 19, subjects("001-01c9", "Youth clubs")},
		{"Toy Library", "A library of toys and games to borrow", 0, 7, subjects("4546", "Toy libraries")},
		{"Family Counselling", "Confidential counselling for children and parents", 5, 25, subjects("4247", "Counselling")},
		{"Parenting Course", "Parenting classes for the early years", 0, 5, subjects("001-12l17", "Parenting classes")},
		{"Gymnastics Club", "Gymnastics from first steps to competition", 2, 15, subjects("5545", "Gymnastics")},
		{"Tennis Academy", "Tennis lessons with rackets provided", 5, 17, subjects("5364", "Tennis")},
		{"Careers Advice", "Advice on courses, training and first jobs", 13, 24, subjects("001-8d", "Careers")},
		{"Art Workshop", "Painting, clay and crafts", 4, 12, subjects("5753", "Arts and crafts")},
	}

	remarks = []string{
		"There is a large enclosed garden.", "Outdoor play is part of every session.", "Meals are cooked on the premises.",
		"There is a quiet corner for homework.", "We run forest sessions in spring.", "Each visit ends with songs and stories.",
		"New families can try a session free.", "All staff hold a first aid certificate.", "Brothers and sisters get a discount.",
		"The bus stops nearby.", "Booking is advised.", "We welcome children with additional needs.",
		"Grandparents and carers are welcome too.", "Some staff use sign language.", "There is space for buggies and bicycles.",
		"Volunteers are always needed.",
	}
	facilities  = []string{"Sensory room", "Library corner and sandpit", "Sleep room and baby kitchen", "Sports hall", "Vegetable patch"}
	eligibility = []string{"Open to all.", "For families on a low income.", "For young carers.", "For disabled children and their families."}

	english        = term("en", "English")
	otherLanguages = []ispp.Term{term("cy", "Welsh"), term("pl", "Polish"), term("ur", "Urdu"), term("bn", "Bengali"), term("so", "Somali")}
	byPost         = term("9", "Post")
	selfReferral   = term("8", "Self referral")
	qualityLevels  = []ispp.Term{term("1", "Unknown"), term("2", "Service details confirmed")}

	days        = strings.Fields("Monday Tuesday Wednesday Thursday Friday Saturday Sunday")
	streetTypes = strings.Fields("Road Street Lane Avenue Close Drive Crescent Way Terrace Grove")
	brandStarts = strings.Fields("Little Happy Bright Tiny Merry Busy Clever Jolly Sunny Curious Bouncing Golden Cheeky Wise Dancing Rainbow")
	brandEnds   = strings.Fields(`Acorns Otters Badgers Robins Puffins Hedgehogs Ducklings Explorers Pebbles Conkers Wrens Tadpoles
		Squirrels Ladybirds Saplings Comets Lanterns Penguins Dormice Foxes`)
	forenames = strings.Fields(`Aisha Alice Amara Anna Beth Bronwen Carmen Chloe Daniel Deepa Eleanor Ewa Farah Fiona Grace Hannah Imogen
		Jasmine Joanne Kate Leila Lucy Maria Megan Nadia Niamh Olivia Owen Priya Rachel Rosa Samuel Sian Tanya Tom Yasmin Zoe`)

	// Joined in pairs, these name the districts, streets and families.
	placeStarts = strings.Fields(`Addle Amble Barrow Bickle Bramble Brindle Cobble Crumple Dapple Dimble Dunnock Elder Fennel Fettle Frimble
		Gable Gander Harrow Hazel Huckle Ingle Jessop Kestle Kimble Lantern Linnet Mallow Marrow Medlar Nettle Nimble Ottle Pebble
		Pickle Plover Quill Ramble Ruddle Sallow Sorrel Tansy Teasel Thimble Tumble Umber Vetch Wicker Wimple Yarrow Zennet`)
	placeEnds = strings.Fields(`bank beck borough bourne brook bury by combe cote dale dene fold ford garth ham haven holme hurst leigh
		mere minster moor sea shaw stead stoke thorpe thwaite ton wick wold worth`)

	dramaPrefixes = []string{
		"01632 960", "0113 496 0", "0114 496 0", "0115 496 0", "0116 496 0", "0117 496 0", "0118 496 0", "0121 496 0",
		"0131 496 0", "0141 496 0", "0151 496 0", "0161 496 0", "0191 498 0", "020 7946 0", "029 2018 0", "07700 900",
	}
)
