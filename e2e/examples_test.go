package e2e

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/internal/register/sample"
	"github.com/lodge/lodge/internal/register/sandbox"
	"github.com/lodge/lodge/internal/testenv"
)

// DfE's own example files go through `lodge run` into `lodge sandbox`, from the files and from PostgreSQL.
func TestDfEExamples(t *testing.T) {
	t.Parallel()
	codes, schools := testenv.Shared(t, "register/reference-data.json"), testenv.Shared(t, "register/schools.csv")
	s := newSite(t, 0, sandbox.Options{})
	s.write("lodge.yaml", "register: {rate_limit: 0}\n")

	for _, name := range []string{"five_trainees", "five_trainees_with_degree", "five_trainees_with_placement"} {
		file := testenv.Shared(t, "register/csv/examples/"+name+".csv")
		want := readExample(t, file)
		for kind, source := range map[string]map[string]string{
			"file": {"LODGE_REGISTER_SOURCE_TRAINEES_FILE": file}, "query": loadExample(t, want),
		} {
			register := s.start("sandbox", "--listen", "127.0.0.1:0", "--token", token, "--reference-data", codes, "--schools", schools)
			testenv.Eventually(t, "the sandbox to listen", func() bool { return strings.HasSuffix(register.stdout.String(), "\n") })
			url := strings.TrimSpace(register.stdout.String())
			s.env = source
			s.env["LODGE_INSTITUTION"], s.env["LODGE_REGISTER_URL"] = name+"-"+kind, url

			if r := s.lodge(0, "run", "--period", "2024"); r.Requests.Write != 5 {
				t.Errorf("%s from a %s took %d writes, want 5", name, kind, r.Requests.Write)
			}
			if err := sample.Check(want, listOverHTTP(t, url, 2024)); err != nil {
				t.Errorf("%s from a %s: %v", name, kind, err)
			}
			s.checkNothingLeft("--period", "2024")
		}
	}
}

// readExample reads a bulk template with none of Lodge's own code.
func readExample(t *testing.T, path string) []sample.Trainee {
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	rows, err := csv.NewReader(strings.NewReader(string(content))).ReadAll()
	if err != nil || len(rows) != 6 {
		t.Fatalf("%s has %d rows: %v", path, len(rows), err)
	}
	degreeColumns := map[string]string{
		"uk_degree": "uk_degree", "non_uk_degree": "non_uk_degree", "degree_subject": "subject", "degree_grade": "grade",
		"degree_graduation_year": "graduation_year", "awarding_institution": "institution", "degree_country": "country",
	}
	var trainees []sample.Trainee
	for _, row := range rows[1:] {
		trainee := sample.Trainee{SID: row[0], Values: record.Values{}, Degree: record.Values{}}
		for i, column := range rows[0] {
			switch value := strings.TrimPrefix(row[i], "'"); {
			case value == "":
			case degreeColumns[column] != "":
				trainee.Degree[degreeColumns[column]] = value
			case strings.HasPrefix(column, "placement_"):
				trainee.Placements = append(trainee.Placements, record.Values{"urn": value, "start_date": trainee.Values["itt_start_date"]})
			default:
				trainee.Values[column] = value
			}
		}
		trainees = append(trainees, trainee)
	}
	return trainees
}

// loadExample puts trainees in a database with typed columns, and returns the settings that query it.
func loadExample(t *testing.T, trainees []sample.Trainee) map[string]string {
	url := testenv.Database(t)
	conn, err := pgx.Connect(t.Context(), url)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close(t.Context())

	tables := map[string][]record.Values{}
	add := func(table, sid string, values record.Values) {
		if len(values) > 0 {
			row := values.Clone()
			row["sid"] = sid
			tables[table] = append(tables[table], row)
		}
	}
	for _, trainee := range trainees {
		add("student", trainee.SID, trainee.Values)
		add("degree", trainee.SID, trainee.Degree)
		for _, placement := range trainee.Placements {
			add("placement", trainee.SID, placement)
		}
	}
	for table, columns := range map[string]string{
		"student": `provider_trainee_id text, hesa_id char(17), first_names text, last_name text, previous_last_name text,
			date_of_birth date, sex smallint, email text, nationality char(2), itt_aim integer, training_route text,
			itt_qualification_aim text, course_subject_1 integer, study_mode text, itt_start_date timestamp, itt_end_date date,
			course_age_range numeric, course_year integer, trainee_start_date date, pg_apprenticeship_start_date date,
			fund_code integer, funding_method text`,
		"degree":    `uk_degree text, non_uk_degree text, subject integer, grade text, graduation_year date, institution text, country text`,
		"placement": `urn integer, start_date date`,
	} {
		batch := &pgx.Batch{}
		if _, err := conn.Exec(t.Context(), fmt.Sprintf(`CREATE TABLE %s (sid text, %s)`, table, columns)); err != nil {
			t.Fatal(err)
		}
		batch.Queue(fmt.Sprintf(`INSERT INTO %[1]s SELECT * FROM json_populate_recordset(NULL::%[1]s, $1)`, table), tables[table])
		if err := conn.SendBatch(t.Context(), batch).Close(); err != nil {
			t.Fatal(err)
		}
	}
	return map[string]string{
		"LODGE_REGISTER_SOURCE_URL":              url,
		"LODGE_REGISTER_SOURCE_TRAINEES_QUERY":   "select * from student where trainee_start_date between @period_start and @period_end",
		"LODGE_REGISTER_SOURCE_DEGREES_QUERY":    "select * from degree",
		"LODGE_REGISTER_SOURCE_PLACEMENTS_QUERY": "select * from placement where start_date between @period_start and @period_end",
	}
}

// listOverHTTP reads a cycle from a sandbox in another process, with none of Lodge's own code.
func listOverHTTP(t *testing.T, url string, cycle int) []sandbox.Trainee {
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, fmt.Sprintf("%s/trainees?academic_cycle=%d", url, cycle), nil)
	if err != nil {
		t.Fatal(err)
	}
	request.Header.Set("Authorization", token)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	var trainees struct{ Data []looseValues }
	var children struct {
		Data []struct{ Degrees, Placements []looseValues }
	}
	if err != nil || json.Unmarshal(body, &trainees) != nil || json.Unmarshal(body, &children) != nil {
		t.Fatalf("list trainees: %v\n%s", err, body)
	}
	childrenOf := func(list []looseValues) (result []sandbox.Child) {
		for values := range slices.Values(list) {
			result = append(result, sandbox.Child{Values: values})
		}
		return result
	}
	held := make([]sandbox.Trainee, len(trainees.Data))
	for i, values := range trainees.Data {
		held[i] = sandbox.Trainee{Values: values, Degrees: childrenOf(children.Data[i].Degrees), Placements: childrenOf(children.Data[i].Placements)}
	}
	return held
}

// looseValues is an object's values as text, without its nulls.
type looseValues map[string]string

func (v *looseValues) UnmarshalJSON(data []byte) error {
	var object map[string]any
	err := json.Unmarshal(data, &object)
	*v = looseValues{}
	for key, value := range object {
		if value != nil {
			(*v)[key] = fmt.Sprint(value)
		}
	}
	return err
}
