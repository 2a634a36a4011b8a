//! How the docked panels and their tabs look.

use egui::{
    Color32, Rect, Response, Role, Sense, Stroke, Ui, UiBuilder, Visuals, WidgetInfo, WidgetText, vec2,
};
use egui_tiles::{
    Behavior, EditAction, SimplificationOptions, TabState, Tabs, Tile, TileId, Tiles, UiResponse,
};

use super::panels::Panels;
use super::widgets::menu_item;
use super::{Arrange, Context, Panel};
use crate::view::fonts;
use crate::view::theme::Palette;

pub(super) const GAP: f32 = 5.0;
const TAB_HEIGHT: f32 = 30.0;
const MARGIN: f32 = 10.0;

pub(super) struct Dock<'a> {
    pub cx: &'a Context<'a>,
    pub panels: &'a mut Panels,
    /// A small window has no room for tabs.
    pub bare: bool,
    /// Where each visible panel is, with its title bar, which may hold its legend.
    pub placed: Vec<(&'static str, Rect)>,
    pub edited: bool,
}

impl Dock<'_> {
    fn palette(&self) -> &'static Palette {
        Palette::of(self.cx.egui)
    }
}

impl Behavior<Panel> for Dock<'_> {
    fn pane_ui(&mut self, ui: &mut Ui, _: TileId, panel: &mut Panel) -> UiResponse {
        let rect = ui.max_rect();
        ui.painter().rect_filled(
            rect,
            egui::CornerRadius { nw: 0, ne: 0, sw: 6, se: 6 },
            self.palette().panel,
        );
        let title = if self.bare { 0.0 } else { TAB_HEIGHT };
        self.placed.push((panel.title(), rect.with_min_y(rect.top() - title)));
        let inner = rect.shrink2(vec2(MARGIN, 0.0)).with_max_y(rect.bottom() - 6.0);
        if inner.width() > 40.0 && inner.height() > 20.0 {
            let mut ui = ui.new_child(UiBuilder::new().id_salt(panel.title()).max_rect(inner));
            ui.shrink_clip_rect(rect.shrink2(vec2(2.0, 0.0)));
            self.panels.show(*panel, &mut ui, self.cx);
        }
        UiResponse::None
    }

    fn tab_title_for_pane(&mut self, panel: &Panel) -> WidgetText {
        panel.title().into()
    }

    fn tab_ui(
        &mut self,
        tiles: &mut Tiles<Panel>,
        ui: &mut Ui,
        id: egui::Id,
        tile: TileId,
        state: &TabState,
    ) -> Response {
        let (palette, title) = (self.palette(), self.tab_title_for_tile(tiles, tile).text().to_owned());
        let galley =
            ui.painter().layout_no_wrap(title.clone(), fonts::bold(fonts::BODY), Color32::PLACEHOLDER);
        let (_, rect) = ui.allocate_space(vec2(galley.size().x + MARGIN + 5.0, ui.available_height()));
        let response = ui.interact(rect, id, Sense::click_and_drag());
        response.widget_info(|| WidgetInfo::selected(Role::Tab, true, state.active, &title));
        if !state.is_being_dragged {
            let lit = state.active || response.hovered() || response.has_focus();
            let text =
                Rect::from_min_size(rect.left_center() + vec2(MARGIN, -galley.size().y / 2.0), galley.size());
            ui.painter().galley(text.min, galley, if lit { palette.text } else { palette.weak });
            let siblings = tiles.parent_of(tile).and_then(|tabs| tiles.get_container(tabs));
            if state.active && siblings.is_some_and(|tabs| tabs.num_children() > 1) {
                ui.painter().hline(
                    text.x_range(),
                    text.bottom() + 3.0,
                    Stroke::new(2.0, palette.interpolated),
                );
            }
        }
        if let Some(Tile::Pane(panel)) = tiles.get(tile) {
            response
                .context_menu(|ui| drop(menu_item(ui, self.cx, "Close this panel", Arrange::Close(*panel))));
        }
        response
    }

    fn tab_bar_trailing_ui(&mut self, tiles: &Tiles<Panel>, ui: &mut Ui, _: TileId, tabs: &Tabs) {
        if let Some(panel) = tabs.active.and_then(|active| tiles.get_pane(&active)) {
            let rect = ui.available_rect_before_wrap().intersect(ui.clip_rect());
            let rect = rect
                .with_min_x(rect.left() + MARGIN)
                .with_max_x((rect.right() - MARGIN).max(rect.left() + MARGIN));
            let layout = egui::Layout::left_to_right(egui::Align::Center);
            let mut ui = ui.new_child(UiBuilder::new().id_salt(panel.title()).max_rect(rect).layout(layout));
            ui.reset_style();
            self.panels.title_bar(*panel, &mut ui, self.cx);
        }
    }

    fn is_tab_bar_visible(&self, _: TileId, tabs: &Tabs) -> bool {
        !self.bare || tabs.children.len() > 1
    }

    fn tab_bar_height(&self, _: &egui::Style) -> f32 {
        TAB_HEIGHT
    }

    fn tab_bar_color(&self, _: &Visuals) -> Color32 {
        self.palette().panel
    }

    fn tab_bar_hline_stroke(&self, _: &Visuals) -> Stroke {
        Stroke::NONE
    }

    fn gap_width(&self, _: &egui::Style) -> f32 {
        GAP
    }

    fn min_size(&self) -> f32 {
        110.0
    }

    fn resize_stroke(&self, _: &egui::Style, state: egui_tiles::ResizeState) -> Stroke {
        if state == egui_tiles::ResizeState::Idle {
            Stroke::NONE
        } else {
            Stroke::new(2.0, self.palette().accent)
        }
    }

    fn drag_preview_stroke(&self, _: &Visuals) -> Stroke {
        Stroke::new(1.5, self.palette().interpolated)
    }

    fn drag_preview_color(&self, _: &Visuals) -> Color32 {
        self.palette().accent.gamma_multiply(0.3)
    }

    fn simplification_options(&self) -> SimplificationOptions {
        SimplificationOptions { all_panes_must_have_tabs: true, ..SimplificationOptions::default() }
    }

    fn on_edit(&mut self, _: EditAction) {
        self.edited = true;
    }
}
