package sqlserver

import (
	"testing"

	"github.com/microsoft/go-mssqldb/msdsn"

	"github.com/flumec/flumec/runtime/source/sql/jdbc"
)

func TestTheLibraryReadsTheAddress(t *testing.T) {
	u, err := jdbc.Parse(`jdbc:sqlserver://db.example\prod;databaseName=a&b;encrypt=true`)
	if err != nil {
		t.Fatal(err)
	}
	c, err := settings(u)
	if err != nil || c.Host != "db.example" || c.Instance != "prod" || c.Port != 0 || c.Database != "a&b" ||
		c.Encryption != msdsn.EncryptionRequired || c.TLSConfig.InsecureSkipVerify || !c.Encoding.GuidConversion {
		t.Errorf("got %+v, %v", c, err)
	}
}
