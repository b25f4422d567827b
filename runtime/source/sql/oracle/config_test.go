package oracle

import (
	"fmt"
	"testing"

	"github.com/sijms/go-ora/v2/configurations"

	"github.com/flumec/flumec/runtime/source/sql/jdbc"
)

func TestTheLibraryReadsTheAddress(t *testing.T) {
	for target, want := range map[string]string{
		"db.example:1522:orcl":    "db.example 1522 orcl  false",
		"tcps://db.example/sales": "db.example 1521  sales true",
		"(DESCRIPTION=(ADDRESS=(PROTOCOL=TCP)(HOST=db.example)(PORT=1523))(CONNECT_DATA=(SERVICE_NAME=sales)))": "db.example 1523  sales false",
	} {
		u, err := jdbc.Parse("jdbc:oracle:thin:@" + target)
		if err != nil {
			t.Fatal(err)
		}
		u.User, u.Password = "u", "p@/:?+ "
		c, err := configurations.ParseConfig(address(u))
		if err != nil {
			t.Fatal(err)
		}
		if got := fmt.Sprint(c.Servers[0].Addr, " ", c.Servers[0].Port, " ", c.SID, " ", c.ServiceName, " ", c.SSL); got != want || c.Password != u.Password {
			t.Errorf("%s: got %s with the password %q, want %s", target, got, c.Password, want)
		}
	}
}
