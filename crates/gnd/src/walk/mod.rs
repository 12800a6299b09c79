//! Checks a plan, or audits the state claimed after it.

mod coverage;
mod frame;
mod states;

use gnd_model::{Domain, Query, Singletons};

use crate::envelope::{Envelope, Form};
use crate::input::Call;
use crate::judge::Pool;
use crate::report::{Key, Refusal, Report, Transition};
use crate::world::{Analysis, Run, View, World};
use crate::{Given, Model, Options, Population, Steps};

/// Takes the steps from `pre`, and reports on every state and step.
///
/// With `post` it is an audit: that claimed state is compared with the computed one.
pub fn walk(
    model: Given<Model>,
    pre: Given<Population>,
    steps: Given<Steps>,
    post: Option<Given<Population>>,
    options: &Options,
) -> Report {
    let mut envelope =
        Envelope::new(if post.is_some() { Form::Audit } else { Form::Plan }, options);
    let route = envelope
        .open(model)
        .and_then(|model| Route::load(&model, pre, steps, post, &mut envelope, options));
    match route {
        Err(refusal) => envelope.refuse(refusal),
        Ok(route) => {
            let mut world = World::new(&route.pre, Analysis::Steps, options);
            world.is_in_series = true;
            let mut run = Run { domain: route.pre.model().domain(), world: &mut world, options };
            run.prepare(&route);
            run.walk(&route, envelope)
        }
    }
}

/// A walk's inputs, loaded and found fit to start.
pub(crate) struct Route {
    pub(crate) pre: Population,
    post: Option<Population>,
    steps: Steps,
    calls: Vec<Call>,
    goals: Vec<Query>,
}

pub(crate) fn parse_goals(domain: &Domain, goals: &[String]) -> Result<Vec<Query>, Refusal> {
    let parse = |(index, goal): (usize, &String)| {
        domain.parse_query(goal, Singletons::Refuse).map_err(|mut issues| {
            issues.iter_mut().for_each(|issue| issue.path = format!("$.goals[{index}]"));
            Refusal::from(issues)
        })
    };
    goals.iter().enumerate().map(parse).collect()
}

impl Route {
    pub(crate) fn load(
        model: &Model,
        pre: Given<Population>,
        steps: Given<Steps>,
        post: Option<Given<Population>>,
        envelope: &mut Envelope<'_>,
        options: &Options,
    ) -> Result<Self, Refusal> {
        // The steps say whether the state must be hashed, but a fault in them is reported later.
        let steps = steps.load(|path| Steps::load(path, options));
        let digest_inputs = steps.as_ref().is_ok_and(|steps| steps.pre_digest.is_some());
        let pre = pre.population(model, &Options { digest_inputs, ..options.clone() })?;
        let post = post.map(|post| post.population(model, options)).transpose()?;
        let (steps, domain) = (steps?, model.domain());
        envelope.report.transition = Some(Transition {
            model_digest: steps.model_digest.clone(),
            operations_digest: steps.operations_digest.clone(),
            pre_digest: steps.pre_digest.clone(),
            ..Transition::default()
        });
        steps.verify(domain, Some(&pre))?;
        let (mut calls, mut issues) = (Vec::with_capacity(steps.calls.len()), Vec::new());
        for (index, raw) in (1..).zip(&steps.calls) {
            raw.bind(domain, index)
                .map_or_else(|more| issues.extend(more), |call| calls.push(call));
        }
        if !issues.is_empty() {
            return Err(issues.into());
        }
        let route = Self { goals: parse_goals(domain, &options.goals)?, pre, post, steps, calls };
        coverage::require(domain, &route)?;
        // Those of a file are left to its own check; those of a table source would be seen nowhere.
        let sources = [&route.pre]
            .into_iter()
            .chain(&route.post)
            .filter(|it| it.name().is_some() && !it.is_file());
        envelope.report.warnings.extend(sources.flat_map(Population::warnings).cloned());
        Ok(route)
    }
}

impl Run<'_> {
    /// Lowers all that a walk will need, so that the walk itself can be taken back.
    pub(crate) fn prepare(&mut self, route: &Route) {
        self.compare_claims();
        self.checks(View::Claimed);
        self.checks(View::Computed);
        if self.options.summary {
            self.follow_rows(View::Computed);
        }
        for operation in route.operations() {
            self.procedure(operation);
        }
    }

    pub(crate) fn walk(&mut self, route: &Route, mut envelope: Envelope<'_>) -> Report {
        let mut pool = Pool::new(self.domain, self.options);
        let mut transition = envelope.report.transition.take().unwrap_or_default();
        transition.evaluated = true;
        pool.add_snapshot(transition.pre_snapshot.insert(self.snapshot(View::Claimed)));
        pool.add_findings(transition.pre_snapshot_verdicts.insert(self.obligation_findings()));
        transition.frame_grading = Some(self.grading(route));
        let end = self.take_steps(route, &mut transition, &mut pool);
        transition.frame_verdicts = route.post.as_ref().map(|_| Vec::new());
        if end != states::End::Halted {
            match &route.post {
                Some(post) => self.audit(route, post, &mut transition),
                None => {
                    transition.post_snapshot =
                        (end == states::End::Loadable).then(|| self.snapshot(View::Computed));
                    if !self.options.summary {
                        transition.computed_post = Key::Is(self.post_document(&route.pre));
                    }
                }
            }
            transition.goal_verdicts =
                (!route.goals.is_empty()).then(|| self.unmet_goals(&route.goals));
            envelope.report.final_state =
                self.options.keep_final_state.then(|| self.state_document(&route.pre));
            envelope.trace_rows(self.domain, self.world);
        }
        transition.post_snapshot.iter().for_each(|it| pool.add_snapshot(it));
        transition
            .frame_verdicts
            .iter()
            .chain(&transition.goal_verdicts)
            .for_each(|it| pool.add_findings(it));

        envelope.report.transition = Some(transition);
        envelope.conclude(self.world, pool.outcome)
    }
}

impl Route {
    /// In order of first use.
    fn operations(&self) -> Vec<gnd_model::OperationId> {
        let mut seen = foldhash::HashSet::default();
        self.calls.iter().map(|call| call.operation).filter(|&it| seen.insert(it)).collect()
    }
}
