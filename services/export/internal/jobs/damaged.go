package jobs

import (
	"github.com/orderfeed/orderfeed/internal/storage/mongodb"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

// errDamaged fails an export whose own records cannot be read in full.
var errDamaged = contract.Errorf(contract.CodeInternal,
	"The export's record is damaged: the database was changed from outside. Start the export again.")

// UnmarshalBSON reads what it can of a damaged job, so that the job can be ended, listed and swept like any other.
func (j *Job) UnmarshalBSON(data []byte) error {
	type fields Job
	if mongodb.DecodeReadable(data, (*fields)(j)) {
		j.Damaged = true
	}
	// Its counts or its list of parts may be what was lost, so it must not pass for a whole snapshot.
	if j.Damaged && j.Status == contract.ExportCompleted {
		j.Status = contract.ExportFailed
		j.Error = &contract.ExportError{Code: errDamaged.Code, Message: errDamaged.Message}
	}
	return nil
}

// UnmarshalBSON reads what it can of a damaged task, so that a worker can claim it and fail its job.
func (t *Task) UnmarshalBSON(data []byte) error {
	type fields Task
	t.damaged = mongodb.DecodeReadable(data, (*fields)(t))
	return nil
}
