package fileroll

import "os"

// unlinked is always false, since Windows does not let an open file be deleted.
func unlinked(*os.File) bool { return false }
