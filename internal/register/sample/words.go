package sample

import "strings"

// A code that is repeated in a list is that much more likely.
var (
	routes            = strings.Fields("12 12 12 12 12 12 12 12 12 12 12 12 11 11 11 11 03 10 09 19")
	secondarySubjects = strings.Fields(`100320 100320 100403 100403 100346 100417 100425 100302 100409 100366
		100321 100332 100433 101361 100642 100069 100339 100079`)
	institutions = strings.Fields(`0001 0011 0016 0051 0066 0075 0109 0110 0112 0114 0116 0117 0119 0124 0125 0126
		0134 0149 0152 0154 0155 0156 0157 0159 0160 0162 0163 0164`)
	// countries are both nationalities and countries in Register's lists.
	countries         = strings.Fields("IE IE FR ES DE PL IT IN NG GH PK CN US CA AU ZA")
	ethnicities       = strings.Fields("160 160 160 160 160 160 160 160 160 160 160 160 179 166 103 104 100 101 120 121 140 142 180 899")
	disabilityAnswers = strings.Fields("95 95 95 95 95 95 95 95 95 95 95 95 95 95 98 51 51 55 54 53")
)

var (
	femaleNames = strings.Fields(`Abigail Aisha Alice Amara Amelia Anjali Anne-Marie Aoife Bethany Caitlin Charlotte Chloé
		Eleanor Ella Emily Erin Fatima Freya Georgia Grace Hannah Holly Imogen Isla Jasmine Jessica Katie Lauren Leah
		Lucy Maryam Megan Mei Molly Natasha Niamh Olivia Priya Rachel Rebecca Siân Sophie Yasmin Zainab Zoë`)
	maleNames = strings.Fields(`Adam Alexander Arjun Benjamin Callum Chidi Connor Daniel Dylan Ethan George Hamza Harry
		Ibrahim Jack Jacob James Joseph Joshua Kwame Lewis Liam Luke Matthew Michał Mohammed Nathan Oliver Owen Rhys
		Ryan Samuel Seán Thomas Wei William`)
	surnames = strings.Fields(`Adams Adeyemi Ahmed Akhtar Ali Allen Anderson Bailey Baker Barker Barnes Begum Bell Bennett
		Brooks Brown Butler Campbell Carter Chapman Chen Clarke Collins Cook Cooper Cox Davies Dixon Edwards Ellis Evans
		Fisher Fletcher Foster Fraser García Gill Graham Gray Green Griffiths Hall Harris Harrison Hill Holmes Hughes
		Hunt Hussain Jackson James Jenkins Johnson Jones Kaur Kelly Khan King Knight Kowalski Lee Lewis Lloyd MacDonald
		Marshall Martin Mason McCarthy Mensah Miller Mills Mitchell Moore Morgan Morris Müller Murphy Murray Nguyen
		Nowak O'Brien O'Connor Okafor Owen Palmer Parker Patel Pearson Phillips Powell Price Rahman Reid Richards
		Roberts Robinson Rogers Russell Scott Shah Sharma Shaw Simpson Singh Smith Stewart Taylor Thomas Thompson
		Turner Walker Walsh Ward Watson Webb White Wilkinson Williams Wilson Wood Wright Young`)
)
