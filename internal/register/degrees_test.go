package register_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/lodge/lodge/internal/register/sandbox"
)

// keyDegrees gives S1 these degrees, each as "key,subject,year,grade".
func (w world) keyDegrees(rows ...string) {
	file := filepath.Join(w.t.TempDir(), "degrees.csv")
	content := "sid,uk_degree,institution,degree_key,subject,graduation_year,grade\n"
	for _, row := range rows {
		content += "S1,083,0001," + row + "\n"
	}
	w.Must(os.WriteFile(file, []byte(content), 0o600))
	w.Settings.Source.Degrees.File = file
	w.Restart()
}

func (w world) holdsDegrees(want ...string) {
	w.t.Helper()
	var got []string
	for _, degree := range w.Trainee(0).Degrees {
		got = append(got, strings.Join([]string{degree.Values["subject"], degree.Values["graduation_year"], degree.Values["grade"]}, ","))
	}
	if !slices.Equal(got, want) {
		w.t.Errorf("Register has degrees %v, want %v", got, want)
	}
	w.run(0)
}

func TestSeveralDegrees(t *testing.T) {
	t.Parallel()
	const physics, maths, rekeyed = "100425,2019,02", "100403,2021,01", "rekey degree confirmed rekeyed"
	t.Run("go with the trainee, are amended one by one, and are never deleted", func(t *testing.T) {
		w := newWorld(t)
		w.keyDegrees("b,"+maths, "a,"+physics)
		w.Sandbox.FailNext(sandbox.FaultLostReply)
		w.run(1, with(created, "create degree confirmed")...)
		w.keyDegrees("b,100403,2021,03")
		w.run(1, "amend degree confirmed")
		w.holdsDegrees(physics, "100403,2021,03")
	})
	t.Run("starting to use a key keeps the degree that was sent", func(t *testing.T) {
		w := loadedWorld(t)
		w.keyDegrees("b,"+maths, "a,"+physics)
		w.run(1, rekeyed, "create degree confirmed")
		w.holdsDegrees(physics, maths)
	})
	t.Run("a renumbered key keeps its degree, and another degree is another", func(t *testing.T) {
		w := newWorld(t)
		w.keyDegrees("1," + physics)
		w.run(1, created...)
		w.keyDegrees("2,100425,2019,01")
		w.run(1, rekeyed, "amend degree confirmed")
		w.keyDegrees("3," + maths)
		w.run(1, "create degree confirmed")
		w.holdsDegrees("100425,2019,01", maths)
	})
	t.Run("Register's sole degree is not taken for a different one of several", func(t *testing.T) {
		w := newWorld(t)
		w.byHand(*w.s1(), nil)
		w.keyDegrees("a,100403,2020,01", "b,"+maths)
		w.run(2, adopted[0], adopted[2], adopted[3], "create degree confirmed", "create degree confirmed")
		w.holdsDegrees(physics, "100403,2020,01", maths)
	})
}
