//! Whatever the rule text, loading ends in a model or in issues that have a place.

use gnd_model::{DiagramFormat, LoadError};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::support::{office, try_load, underlined};

const LITERALS: &str = r#"claim ( $e , $who , $a ) , not status ( $e , "paid" ) , items ( _ , $e ) , sum ( $x for budget ( $who , $x ) ) >= - $a / 2 , $e in [ 1 , 2 ]"#;
const SPARE: &str =
    r#"é " \ $ $_call _ count date days 1e 0.5 true if not ( ) , 2031-01-01 "\ud800" '' lower"#;

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(6), failure_persistence: None, cases: 600, ..ProptestConfig::default() })]

    #[test]
    fn edited_rule_text_never_panics(edits in prop::collection::vec(any::<(prop::sample::Index, prop::sample::Index)>(), 1..4)) {
        let mut words: Vec<_> = LITERALS.split(' ').collect();
        let choices: Vec<_> = SPARE.split(' ').chain(words.clone()).chain([""]).collect();
        for (at, choice) in edits {
            *at.get_mut(&mut words) = choices[choice.index(choices.len())];
        }
        let operation = format!("parameters: 'who:person items:expense[]', preconditions: {{p: ['{}']}}", words.join(" "));
        match try_load(&office(&format!("operations: {{op: {{{operation}}}}}"))) {
            Ok(domain) => {
                prop_assert_eq!(domain.operations[0].preconditions.len(), 1);
                prop_assert!(domain.verbalize().contains("Requires p"));
                prop_assert!(domain.diagram(DiagramFormat::Dot, true).contains("op_op"));
            }
            Err(LoadError::Invalid { issues, .. }) => {
                prop_assert!(issues.iter().all(|it| it.rule_id.1 != "unreadable" && !underlined(it).is_empty()));
            }
            Err(other) => prop_assert!(false, "{other}"),
        }
    }
}
