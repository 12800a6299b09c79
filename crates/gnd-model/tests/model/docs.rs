//! The models in the manual load.

use crate::support::expect;

#[test]
fn every_whole_model_in_the_manual_loads_without_a_warning() {
    let pages = [
        include_str!("../../../../docs/modelling.md"),
        include_str!("../../../../docs/long-form.md"),
    ];
    let blocks = pages
        .iter()
        .flat_map(|page| page.split("```"))
        .filter_map(|block| block.strip_prefix("yaml"));
    let models: Vec<_> =
        blocks.filter(|block| block.trim_start().starts_with("version:")).collect();
    assert_eq!(models.len(), 4);
    models.into_iter().for_each(|model| expect(model, &[]));
}
