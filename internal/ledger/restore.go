package ledger

import "github.com/lodge/lodge/internal/record"

// CodeRestored marks a run that was under way in the backup that its ledger came from.
const CodeRestored record.Code = "restored"

// inUse leaves out what merely looking stores. Submitted data comes only of a run or a decision.
const inUse = `SELECT EXISTS (SELECT FROM lodge.runs) OR EXISTS (SELECT FROM lodge.decisions) OR EXISTS (SELECT FROM lodge.forgotten)`

// afterRestore allows for all that may have happened since the backup. A plan may have been carried
// out and then undone, and an approval taken back, so neither is acted on. Whatever was read from
// the register is read again. Intents stay, for the next run to settle, and so do waiting runs,
// whose proposals are checked against the source and the register when they are approved.
const afterRestore = `
	WITH approvals AS (
		UPDATE lodge.proposals SET state = 'proposed' WHERE open AND state = 'approved'
	), answers AS (
		UPDATE lodge.decisions SET covered = '{}', refusal = 'the ledger was restored from a backup before the run took it'
		WHERE kind IN ('approve', 'reject') AND covered IS NULL
	), reads AS (
		UPDATE lodge.tasks SET read_revision = -1 WHERE read_revision <> -1
	), lists AS (
		UPDATE lodge.runs SET observed_at = 'epoch' WHERE state IN ('awaiting_approval', 'completed') AND successor IS NULL
	)
	UPDATE lodge.runs SET state = 'cancelled', finished_at = now(), code = '` + string(CodeRestored) + `',
		message = 'cancelled by a restore, being under way when the backup was taken; a new run sends whatever is left'
	WHERE state IN ('running', 'paused') RETURNING id`
