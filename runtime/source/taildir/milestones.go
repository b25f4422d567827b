package taildir

import "log/slog"

// logFirstRead comes before each read of a file's lines, and logs the first of this run.
func (t *tailer) logFirstRead(f *file) {
	if !f.announced {
		f.announced = true
		t.env.Milestone("reading a file", slog.String("file", f.path), slog.Int64("position", f.read.offset))
	}
}

// logRotated comes before a file loses its name.
func (t *tailer) logRotated(f *file) {
	if f.state.isNamed() && f.path != "" {
		t.env.Milestone("a file was rotated or removed", slog.String("file", f.path), slog.Int64("position", f.read.offset))
	}
}

// logFinished comes before a file is no longer followed.
func (t *tailer) logFinished(f *file) {
	if f.announced && !f.state.isOver() {
		t.env.Milestone("finished a file", slog.String("file", f.path), slog.Int64("bytes", f.read.offset))
	}
}
