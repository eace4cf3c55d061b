//! Each script in `tests/snapshots` has its listing beside it. `NEAP_BLESS=1` rewrites the listings.

use crate::{compiled, scripts};

#[test]
fn listings_are_as_recorded() {
    for (path, source) in scripts() {
        let (listing, recorded) = (compiled(&source).listing(), path.with_extension("bc"));
        if std::env::var_os("NEAP_BLESS").is_some() {
            std::fs::write(&recorded, &listing).unwrap();
        }
        assert!(std::fs::read_to_string(recorded).unwrap() == listing, "{} now gives:\n{listing}", path.display());
    }
}
