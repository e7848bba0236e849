package main

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"path/filepath"
)

// requests counts what Register is sent, which at 100 a minute is the time that a run takes.
func requests(b *bench) {
	n, rateLimit := b.sizes(200)[0], 100
	if b.tiny {
		rateLimit = 0
	}
	steps := func(u *university, sync func()) (cost [3]int) {
		cost[0], cost[1] = u.requests(sync), u.requests(sync)
		u.amend(10)
		cost[2] = u.requests(sync)
		u.checkInStep()
		return cost
	}
	u := b.newUniversity(n, rateLimit)
	ours := steps(u, func() { u.run("run") })
	if b.tiny {
		return
	}
	u = b.newUniversity(n, 0) // a limit would only add 429s to its count
	theirs := steps(u, u.tofuApply())
	for i, what := range []string{fmt.Sprint("a first load of ", n), "an unchanged check", "ten amendments"} {
		b.add(row{"Requests for " + what, count(ours[i]), "OpenTofu: " + count(theirs[i]), times(float64(theirs[i]) / float64(ours[i]))})
	}
}

// tofuConfiguration nests each degree in its trainee. Placements need IDs of their own to be updated or removed.
// Register's echo never equals what was sent, so it is ignored.
const tofuConfiguration = `
terraform {
  required_providers { restapi = { source = "registry.terraform.io/hashicorp/restapi" } }
}
provider "restapi" {
  uri                = %q
  headers              = { Authorization = "Bearer %s", Content-Type = "application/json" }
  write_returns_object = true
}
locals { source = jsondecode(file("source.json")) }
resource "restapi_object" "trainee" {
  for_each                = local.source.trainees
  path                    = "/trainees"
  id_attribute            = "data/trainee_id"
  data                    = each.value
  ignore_changes_to       = ["data"]
  ignore_server_additions = true
}
resource "restapi_object" "placement" {
  for_each                = local.source.placements
  path                    = "/trainees/${restapi_object.trainee[split("/", each.key)[0]].id}/placements"
  id_attribute            = "data/placement_id"
  data                    = each.value
  ignore_changes_to       = ["data"]
  ignore_server_additions = true
}`

// tofuApply returns a function that brings Register into step with OpenTofu's restapi provider.
func (u *university) tofuApply() func() {
	tofu := get(exec.LookPath("tofu"))
	u.write("main.tf", fmt.Sprintf(tofuConfiguration, u.api, token))
	// conda-forge puts providers beside the program, so nothing is downloaded.
	u.runProgram(tofu, "init", "-plugin-dir", filepath.Join(filepath.Dir(tofu), "..", "plugins"))
	return func() {
		trainees, placements := map[string]string{}, map[string]string{}
		for _, t := range u.source {
			trainees[t.SID] = string(withDegree(t))
			for i, placement := range t.Placements {
				placements[fmt.Sprint(t.SID, "/", i)] = string(payload(placement))
			}
		}
		u.write("source.json", string(get(json.Marshal(map[string]map[string]string{"trainees": trainees, "placements": placements}))))
		u.runProgram(tofu, "apply", "-auto-approve")
	}
}
